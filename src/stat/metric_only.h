/*
 * The other layout of `perf stat -x`, which --topdown and --metric-only print: a heading of
 * metrics, and a line of values for each interval. Zeroed, no heading has been seen.
 */
#pragma once

#include "sys/args.h"

struct metric_only {
	char separator;
	struct args names;
};

/* True, and remembered, if the line is such a heading with a top-down metric in it. */
bool metric_only_heading(struct metric_only *layout, struct text line);

/* Appends a line in the usual layout for each of the line's values. False if it has too few. */
bool metric_only_expand(const struct metric_only *layout, struct text line, struct buffer *lines);

void metric_only_free(struct metric_only *layout);
