/*
 * The text of simpleperf's report_sample.py, which is perf script's but for its tabs. Old versions
 * also leave out the leading zeros of the microseconds.
 */
#pragma once

#include "sys/buffer.h"

/* Zeroed, it has seen no line of simpleperf's. */
struct simpleperf {
	bool seen;
	bool in_tracing_data;
	struct buffer line;
};

/* If line is one that perf would print otherwise, makes it that, until the next call. */
bool simpleperf_rewrite(struct simpleperf *simpleperf, struct text *line);
