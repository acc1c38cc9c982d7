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

enum tracing_depth {
	TRACING_HEARTBEATS, /* who held the CPUs, and when the heartbeats were due */
	TRACING_THREADS,    /* every thread's timers and wake-ups too */
	TRACING_STACKS,	    /* and stacks where real-time and named threads wait, and are woken */
};

struct tracing_plan {
	enum tracing_depth depth;
	const char *const *threads; /* ids and patterns of names, ending with NULL; or NULL */

	/* A stack of whoever is interrupted by the tick, and by a timerfd. */
	bool stacks_at_ticks;
	bool stacks_at_timerfds;
};

/* What this machine has. It lasts until exit. */
struct tracing {
	struct record_spec spec;
};

/* Fails, and says why, if stalls cannot be traced here. */
int tracing_check(struct error *error);

/* Says how many of its tracepoints this kernel has, and which it lacks. */
void tracing_describe(struct buffer *words);

/* Fails as tracing_check() does. May run perf. */
int tracing_prepare(struct tracing *tracing, const char *perf, const struct tracing_plan *plan,
		    struct error *error);

/* Appends the formats of all the tracepoints that it may record. */
void tracing_formats(struct buffer *formats);

struct record_spec tracing_spec(const struct tracing *tracing, const cpu_set_t *cpus);

/* The size, for each of the CPUs, of a ring that is read only on request. */
int64_t tracing_ring_bytes(const cpu_set_t *cpus);
