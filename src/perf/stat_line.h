/*
 * One line of `perf stat -x`. It has no header, and its columns depend on perf's version, flags
 * and locale, so each is recognised by its shape.
 */
#pragma once

#include "sys/text.h"

#define STAT_LINE_UNTIMED INT64_C(-1)

/* Texts are borrowed from the line. A number that perf did not give is NAN. */
struct stat_line {
	int64_t time_ns;   /* the end of its interval */
	struct text place; /* "CPU1", "S0", "S0-D0-C3", "N1", "comm-tid"; empty for the whole */
	struct text cgroup;
	struct text event; /* empty on a line that only carries a further metric */
	struct text unit;
	double value; /* as perf scaled it: to its unit, and up to the whole time */
	bool unsupported;
	double running_ns;
	double counted_percent; /* of the time, when events are multiplexed */
	struct text metric;	/* what perf derived, as "%  tma_retiring" */
	double metric_value; /* perf leaves it out if it is negative, or an event was not counted */
};

/* False if the line is something else. *separator starts as 0, and remembers the one found. */
bool stat_line_parse(struct text line, char *separator, struct stat_line *parsed);
