/*
 * What the main job was asked to do, validated. Its strings live until exit.
 */
#pragma once

#include "perf/sampling.h"

#define DEFAULT_CONTROL_FIFO "/run/poor-profiler"

struct settings {
	bool oneshot;
	cpu_set_t cpus;
	int64_t duration_ns;
	int64_t threshold_ns;
	int count; /* 0 is no limit */

	struct sampling sampling;
	bool inlined;
	bool armed;
	int64_t history_ns;
	const char *stat_set;

	const char *output; /* "-" is standard output */
	const char *keep;
	const char *metrics;
	const char *exec;
	int64_t exec_timeout_ns;
	bool syslog;
	const char *control;
	bool control_optional;

	/* Budgets; 0 is no limit. */
	int64_t cooldown_ns;
	int sessions_an_hour;
	int64_t output_bytes;
	int64_t keep_bytes;

	int ready_fd; /* written to once every CPU is watched; or 0 */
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
