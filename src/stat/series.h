/*
 * The output of `perf stat -x`, in pieces of any size, cut into lines and into intervals.
 */
#pragma once

#include "stat/metric_only.h"
#include "stat/repetition.h"
#include "stat/tally.h"
#include "sys/buffer.h"

struct series {
	struct tally tally;
	struct tally_listener listener;
	int64_t untimed_ns; /* the length of a run without intervals, if the user knows it */

	int64_t time_ns; /* the end of the latest interval, or STAT_LINE_UNTIMED */
	int64_t lines;
	int64_t skipped_lines; /* lines that are not perf stat's */
	int64_t first_skipped_line;

	struct buffer partial_line;
	char separator;
	struct metric_only metric_only;
	struct repetition repetition;
	int64_t start_ns;
	int64_t duration_ns;
	size_t interval_lines;
	size_t previous_interval_lines;
};

void series_init(struct series *series);
void series_free(struct series *series);

int series_feed(struct series *series, struct text bytes, struct error *error);

/* After this long without input, the current interval is complete. -1 if time cannot tell. */
int64_t series_timeout_ns(const struct series *series);
void series_close_interval(struct series *series);

/* Parses the last line and closes the last interval. Fails if there was none. */
int series_end(struct series *series, struct error *error);
