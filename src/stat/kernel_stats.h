/*
 * What perf cannot count, from /proc/stat and the pressure files: how busy a CPU was (perf's clock
 * keeps running while it idles), and how long tasks waited for one.
 */
#pragma once

#include "perf/scope.h"
#include "stat/tally.h"
#include "sys/cgroup.h"

struct cpu_ticks {
	int64_t busy;
	int64_t all;
};

struct kernel_stats {
	const struct scope *scope;
	struct cpu_ticks ticks[CPUS_MAX];
	struct cpu_ticks spent[CPUS_MAX]; /* in the latest interval */
	struct hashmap pressures;	  /* by cgroup; "" is the machine */
	char cgroup_root[PATH_MAX];
};

/* cgroups are those that rows will have. */
void kernel_stats_init(struct kernel_stats *stats, const struct scope *scope,
		       const struct args *cgroups);
void kernel_stats_free(struct kernel_stats *stats);

/* Call it once at the start, and once at the end of each interval. */
void kernel_stats_read(struct kernel_stats *stats);

/* Sets BUSY_MS, CAPACITY_MS and PRESSURE_MS in a row of the latest interval, where known. */
void kernel_stats_fill(const struct kernel_stats *stats, struct result *result);
