/*
 * poor-perf stat: counts with perf stat, or reads what it saved, and prints the figures.
 */
#pragma once

#include "perf/scope.h"
#include "stat/print.h"

#define STAT_CGROUPS_MAX 256

struct stat_plan {
	const struct set *set;	   /* NULL shows only events; for saved output, guesses */
	const char *const *events; /* ends with NULL; or NULL */
	struct scope scope;
	int64_t interval_ns;
	bool per_cpu;
	bool per_cgroup;
	enum print_format format;
	const char *output;
	bool to_stderr;
	const char *perf;
	bool dry_run;
};

/* Each returns an exit status, or -1. */
int stat_count(const struct stat_plan *plan, struct error *error);
int stat_replay(const struct stat_plan *plan, const char *path, struct error *error);
