/*
 * Where our processes run, and at what priority: off the watched CPUs if there are others, else
 * off the starved ones. A perf is real-time only for moments, or with every CPU taken. On a healthy
 * watched CPU it must not make the heartbeat late: its boost may use up half of the threshold, and
 * its nice value a quarter.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "sys/cpus.h"

struct placement {
	cpu_set_t allowed; /* our affinity at the start */
	cpu_set_t watched;
	cpu_set_t starved;
	cpu_set_t taken; /* starved, and surely not by us */
	int64_t threshold_ns;
	int priority;	      /* the real-time loop's; 0 if it may not be real-time */
	bool watches_threads; /* one of them may be a normal thread on any CPU */
	bool perf_needs_no_file_capabilities;
};

enum role {
	ROLE_WORKER,
	ROLE_TRACKER,
	ROLE_EARLY_TRACKER, /* of a oneshot; may use the CPUs that are not yet profiled */
	ROLE_SAMPLER,
	ROLE_STARTING, /* a sampler for which a stall is waiting, until its boost ends */
	ROLE_ENABLING, /* a waiting perf, for the microseconds that it takes to enable sampling */
};

/* Raises the calling thread to real-time priority, and moves it off the watched CPUs. */
void placement_init(struct placement *placement, const cpu_set_t *watched, int64_t threshold_ns);

/* The watched CPUs have changed: moves our threads, but for the heartbeats. */
void placement_move_threads(const struct placement *placement);

/* The CPUs that are not watched; failing that not starved, or not taken; at last all of ours. */
cpu_set_t placement_cpus(const struct placement *placement, enum role role);

/* Until when a process that starts now may be real-time, given the answer for the one before. */
int64_t placement_boost_until_ns(const struct placement *placement, int64_t now_ns,
				 int64_t last_until_ns);

/* The session loop's own real-time priority; 0 if it may have none. */
int placement_loop_priority(const struct placement *placement);

/* 0 for a normal process, which has placement_nice(). */
int placement_realtime_priority(const struct placement *placement, enum role role);
int placement_nice(const struct placement *placement, enum role role);

void placement_apply(const struct placement *placement, pid_t pid, enum role role);

/*
 * For a child before its exec. The session loop waits for that exec, so the child stays real-time
 * until then, and the loop calls placement_apply() afterwards.
 */
void placement_enter(const struct placement *placement, enum role role);

/* For a child about to become perf, which would otherwise visit the starved CPU and starve. */
void placement_pin_perf(const struct placement *placement);
