/*
 * Two questions about misses that only the trace can answer: which delay was the longest, and
 * whether a detector's miss was a stall at all.
 */
#pragma once

#include "trace/index.h"

/* Finds the longest delay of any program's thread that overlaps the time between from and to. */
bool misses_find_longest(const struct trace_index *index, int64_t from_ns, int64_t to_ns,
			 struct stall *stall);

/* Whether a detector's miss, with its stacks named, turns out to be no stall after all. */
bool misses_is_refuted(const struct incident *incident, int64_t threshold_ns);
