/*
 * Reads a trace of the scheduler from a perf.data, as perf sched record writes one.
 */
#pragma once

#include "explain/imported_trace.h"
#include "perf/script/command.h"

/*
 * Returns 1, or 0 if it is no such trace; with needs_wakeups, also if it lacks those. Only its
 * stacks go through perf script.
 */
int trace_data_read(const struct script_plan *plan, bool needs_wakeups,
		    struct imported_trace *trace, struct error *error);
