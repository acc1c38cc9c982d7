/*
 * Makes the scheduler's events out of the lines of the timerlat tracer and of its osnoise events,
 * which is what rtla saves. They cover only the time from when its thread is due until that runs.
 */
#pragma once

#include "explain/imported_trace.h"
#include "input/trace/ftrace_line.h"

#define TIMERLAT_MARK " timer_latency "

/* The caller sets the trace, and frees cpus. */
struct timerlat {
	struct imported_trace *trace;
	struct timerlat_cpu *cpus;
};

/* Passes over the lines of other events. */
int timerlat_add(struct timerlat *timerlat, const struct ftrace_line *line, struct error *error);

/* Events of that CPU are missing. */
void timerlat_lose(struct timerlat *timerlat, int cpu);
