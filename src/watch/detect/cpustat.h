/*
 * The kernel's running totals, read now and then so that a stall can be compared with the time
 * just before it: where each CPU's time went, and how we ourselves have been treated.
 */
#pragma once

#include "profile/incident.h"
#include "sys/cpus.h"

#define GAUGES_READINGS 4

struct cpustat {
	int cpu_count; /* up to the highest that is watched */
	char *text;
	size_t text_bytes;
	int stat_fd, schedstat_fd, cgroup_fd; /* kept open: finding them costs more than reading */
	struct stat_line {
		int64_t time_ns;
		int64_t queued_ns;
		int64_t throttles;
		struct cpu_load *cpus;
	} readings[GAUGES_READINGS];
	size_t latest;
};

/* How much each total grew. Negative is unknown. */
struct growth {
	struct cpu_load load;
	int64_t queued_ns; /* that the supervisor was runnable and not running */
	int64_t throttles; /* of our cgroup, by its CPU quota */
};

/* They last until exit. */
void cpustat_init(struct cpustat *cpustat, const cpu_set_t *cpus);

/* Takes a reading if the last is old enough. */
void cpustat_tend(struct cpustat *cpustat, int64_t now_ns);

/* From the last reading before since_ns, until now. */
struct growth cpustat_since(struct cpustat *cpustat, int cpu, int64_t since_ns);
