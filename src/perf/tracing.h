/*
 * The perf that records who held the watched CPUs: the scheduler's and the interrupts' tracepoints.
 */
#pragma once

#include "perf/record_spec.h"

/* Above this many events a second on one CPU, some 5% of its time, the trace is not worth its cost.
 */
#define TRACING_MOST_EVENTS_HZ 50000

/* About the size of one in a file. */
#define TRACING_EVENT_BYTES 96

/* What this machine has. It lasts until exit. */
struct tracing {
	struct record_spec spec;
};

/* Fails, and says why, if stalls cannot be traced here. May run perf. */
int tracing_prepare(struct tracing *tracing, const char *perf, struct error *error);

struct record_spec tracing_spec(const struct tracing *tracing, const cpu_set_t *cpus);

/* The size, for each of the CPUs, of a ring that is read only on request. */
int64_t tracing_ring_bytes(const cpu_set_t *cpus);
