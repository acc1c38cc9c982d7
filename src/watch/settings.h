/*
 * What the main job was asked to do, validated. Its strings live until exit.
 */
#pragma once

#include "perf/sampling.h"

#define DEFAULT_CONTROL_FIFO "/run/poor-profiler"

struct settings {
	cpu_set_t cpus;
	int64_t duration_ns;
	int64_t threshold_ns;
	int64_t history_ns;
	int64_t exec_timeout_ns;
	struct sampling sampling;

	/* NULL where not wanted. */
	const char *output; /* "-" is standard output */
	const char *control;
	const char *keep;
	const char *metrics;
	const char *exec;
	const char *stat_set;
	const char *const *expected; /* patterns of names, ending with NULL */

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
	bool inlined;
	bool syslog;
	bool control_optional;
};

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
