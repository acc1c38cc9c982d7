/*
 * The kernel's running totals, read now and then so that a stall can be compared with the time
 * just before it: where each CPU's time went, and how we ourselves have been treated.
 */
#pragma once

#include "profile/incident.h"
#include "sys/cpus.h"

#define CPUSTAT_READINGS 4

struct cpustat {
	int cpu_count; /* up to the highest that is watched */
	char *text;
	size_t text_bytes;
	int stat_fd, schedstat_fd, cgroup_fd; /* kept open: finding them costs more than reading */
	struct cpustat_reading {
		int64_t time_ns;
		int64_t queued_ns;
		int64_t throttles;
		struct cpu_load *cpus;
	} readings[CPUSTAT_READINGS];
	size_t latest;
};

/* How much each total grew. Negative is unknown. */
struct growth {
	struct cpu_load load;
	int64_t queued_ns; /* that the real-time loop was runnable and not running */
	int64_t throttles; /* of our cgroup, by its CPU quota */
};

/* It lasts until exit. */
void cpustat_init(struct cpustat *cpustat, const cpu_set_t *cpus);

/* Adds a reading to the past ones, if the last is old enough. Returns when it next will. */
int64_t cpustat_poll(struct cpustat *cpustat);

/* Takes the reading that cpustat_since() compares with. */
void cpustat_read(struct cpustat *cpustat);

/* From the last reading before since_ns, until that of cpustat_read(). */
struct growth cpustat_since(const struct cpustat *cpustat, int cpu, int64_t since_ns);

/* Of the stall's CPU. One reading serves all the stalls that had ended by then. */
struct cpu_load cpustat_load_during(struct cpustat *cpustat, const struct stall *stall);
