/*
 * The perf that records who held the watched CPUs: the scheduler's and the interrupts' tracepoints.
 */
#pragma once

#include "perf/record_spec.h"
#include "profile/trace.h"

/* Above this many events a second on one CPU, some 5% of its time, full detail costs too much. */
#define TRACING_MOST_EVENTS_HZ 50000

/* An event with a stack costs as much as so many without. */
#define TRACING_STACK_COST 4

/* About the size of one in a file. */
#define TRACING_EVENT_BYTES 96

/* A filter for the events that a thread raises, and not the idle task or an interrupt. */
#define BY_THREAD "common_pid != 0 && !(common_flags & 24)"

enum tracing_depth {
	TRACING_HEARTBEATS, /* who held the CPUs, and when the heartbeats were due */
	TRACING_THREADS,    /* every thread's timers and wake-ups too */
	TRACING_STACKS,	    /* and stacks where real-time and named threads wait, and are woken */
	TRACING_CALLS,	    /* and the system calls in which named threads may wait for work */
};

struct tracing_plan {
	enum tracing_depth depth;
	const char *const *threads; /* ids and patterns of names, ending with NULL; or NULL */

	/* A stack of whoever is interrupted by the tick, and by a timerfd. */
	bool stacks_at_ticks;
	bool stacks_at_timerfds;

	bool all_polls; /* some watched threads have no name yet, and a filter cannot tell them */
};

/* What this machine has. It lasts until exit. */
struct tracing {
	struct record_spec spec; /* without its events */
	struct tracing_plan plan;

	/* By tracepoint. Both are NULL for one that is not recorded. */
	struct tracing_filters {
		char *wanted;  /* or "" for all */
		char *stacked; /* which of those get a stack; or "" for none */
	} * filters;
};

/* Fails, and says why, if stalls cannot be traced here. */
int tracing_check(struct error *error);

/* Says how many of its tracepoints this kernel has, and which it lacks. */
void tracing_describe(struct buffer *words);

/* Fails as tracing_check() does. May run perf. */
int tracing_prepare(struct tracing *tracing, const char *perf, const struct tracing_plan *plan,
		    struct error *error);

/* The events are the same whatever the detail, which changes only their filters. */
struct record_spec tracing_spec(const struct tracing *tracing, const cpu_set_t *cpus,
				const struct trace_detail *detail);

/* The size of each CPU's ring, for a perf that yields to all other work. */
int64_t tracing_ring_bytes(const cpu_set_t *cpus);
