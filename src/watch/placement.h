/*
 * Where our processes run, and at what priority: off the watched CPUs if there are others, else
 * off the starved ones. A perf is real-time only for moments, or with every CPU starved.
 */
#pragma once

#include <sys/types.h>

#include "sys/cpus.h"

struct placement {
	cpu_set_t allowed; /* our affinity at the start */
	cpu_set_t watched;
	cpu_set_t starved;
	int priority; /* the supervisor's; 0 if it may not be real-time */
	bool perf_needs_no_file_capabilities;
};

enum role {
	ROLE_WORKER,
	ROLE_TRACKER,
	ROLE_EARLY_TRACKER, /* of a oneshot; may use the CPUs that are not yet profiled */
	ROLE_SAMPLER,
	ROLE_STARTING, /* a sampler for which a stall is waiting, for placement_rush_ns() at most */
	ROLE_URGENT,   /* a waiting perf, for the microseconds that it takes to enable sampling */
};

/* Raises the calling thread to real-time priority, and moves it off the watched CPUs. */
void placement_init(struct placement *placement, const cpu_set_t *watched);

/* The CPUs that are neither watched nor, failing that, starved; all of ours as the last resort. */
cpu_set_t placement_cpus(const struct placement *placement, enum role role);

/* How long a process may be real-time without making a heartbeat late. */
int64_t placement_rush_ns(const struct placement *placement, int64_t threshold_ns);

void placement_apply(const struct placement *placement, pid_t pid, enum role role);

/* For a child about to become perf, which would otherwise visit the starved CPU and starve. */
void placement_settle_perf(const struct placement *placement, enum role role);
