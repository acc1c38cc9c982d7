/*
 * What the main job was asked to do, validated. Its strings live until exit.
 */
#pragma once

#include "perf/sampling.h"

#define DEFAULT_CONTROL_FIFO "/run/poor-profiler"

#define NO_OUTPUT "/dev/null"

#define MOST_THREADS 32

/* The value of deadline_ns with --deadline 0. */
#define NO_CYCLES (-1)

/* Which threads are watched, beyond their names, and how they are judged. */
struct thread_rules {
	int64_t deadline_ns;	   /* 0 for the period of a real-time thread */
	int64_t least_deadline_ns; /* if it is the period */
	int64_t warm_up_ns;
	int pids[MOST_THREADS +
		 1];	 /* if there are any, only these processes and their descendants */
	bool by_policy;	 /* their real-time threads; or else their main threads */
	bool is_command; /* the process has only now begun to run */
};

struct settings {
	cpu_set_t cpus;	   /* that have a heartbeat */
	cpu_set_t traced;  /* those; or all, if threads are watched */
	cpu_set_t sampled; /* one of the two */
	int64_t duration_ns;
	int64_t threshold_ns;	   /* of a normal heartbeat */
	int64_t miss_threshold_ns; /* of a real-time one, and of a watched thread */
	int64_t period_ns;
	int priority; /* of the heartbeats; 0 for normal ones */
	int64_t history_ns;
	int64_t exec_timeout_ns;
	struct sampling sampling;
	struct thread_rules rules;

	/* NULL where not wanted. */
	const char *output; /* "-" is standard output */
	const char *copy;   /* gets what the output gets, for a summary at the end */
	const char *control;
	const char *control_group;
	const char *keep;
	const char *metrics;
	const char *exec;
	const char *stat_set;
	const char *const *expected; /* patterns of names, ending with NULL */
	const char *const *threads;  /* likewise, or ids */

	/* Limits; 0 is none. */
	int64_t cooldown_ns;
	int64_t output_bytes;
	int64_t keep_bytes;
	int sessions_an_hour;
	int count;

	int ready_fd; /* written to once every CPU is watched; or 0 */
	bool oneshot;
	bool armed;
	bool trace;
	bool detects_misses; /* --priority or --thread */
	bool inlined;
	bool syslog;
	bool control_optional;
};

/* Whether the trace has stacks. */
static inline bool settings_trace_stacks(const struct settings *settings)
{
	return settings->detects_misses ||
	       (settings->trace && settings->history_ns && settings->sampling.call_graph);
}

/* Whether sessions get counters. As a constant, it keeps them out of a minimal build. */
static inline bool settings_want_counters(const struct settings *settings)
{
#ifdef MINIMAL_BUILD
	(void)settings;
	return false;
#else
	return settings->stat_set;
#endif
}
