/*
 * What the main job was asked to do, validated. Its strings live until exit.
 */
#pragma once

#include "perf/sampling.h"

#define DEFAULT_CONTROL_FIFO "/run/poor-profiler"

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

	/* NULL where not wanted. */
	const char *output; /* "-" is standard output */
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
