/*
 * From a trace to the breakdown and the chain of each miss: a stall of one thread, whose interval
 * the thread itself or a detector has given.
 */
#pragma once

#include "trace/index.h"

void misses_explain(struct trace_index *history, struct incident *incident);

/* Finds the longest delay of any program's thread that ended between those times. */
bool misses_find_longest(const struct trace_index *history, int64_t from_ns, int64_t to_ns,
			 struct stall *stall);

/* Whether a detector's miss, with its stacks named, turns out to be no stall after all. */
bool misses_is_refuted(const struct incident *incident, int64_t threshold_ns);
