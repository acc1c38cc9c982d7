/*
 * Where our processes run, and at what priority: off the watched CPUs if there are others, else off
 * those of real-time threads and pollers, else off the starved ones. What is not in a hurry has the
 * idle policy. A perf is real-time only for moments, or with every CPU taken. On a healthy
 * watched CPU it must not make the heartbeat late: its boost may use up half of the threshold, and
 * its nice value a quarter.
 *
 * A waiting perf leaves the idle policy while it starts, while an armed one samples, and when it
 * falls behind. The perfs and the scanner do not join the worker's idle cgroup: they may have to
 * become real-time, and they run for a fraction of a millisecond at a time.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "supervisor/detect/watched_threads.h"
#include "supervisor/settings.h"

struct placement {
	cpu_set_t allowed; /* our affinity at the start */
	cpu_set_t watched;
	cpu_set_t reserved; /* a watched thread that is real-time, or polls, runs there */
	cpu_set_t polled;   /* even an idle task there makes the kernel take time from a poller */
	cpu_set_t starved;
	cpu_set_t taken; /* starved, and surely not by us */
	int64_t threshold_ns;
	int priority;	      /* the real-time loop's; 0 if it may not be real-time */
	bool watches_threads; /* one of them may be a normal thread on any CPU */
	bool can_leave_idle;
	bool has_idle_group; /* or else a worker needs a session of its own */
	bool perf_needs_no_file_capabilities;
};

enum role {
	ROLE_WORKER,
	ROLE_HURRIED, /* a worker that must not yield, or data would be lost */
	ROLE_WAITING, /* a waiting perf that keeps up */
	ROLE_LAGGING, /* one that does not, or the scanner; a hog that we cannot see may have its
			 CPU */
	ROLE_TRACKER,
	ROLE_EARLY_TRACKER, /* of a oneshot; may use the CPUs that are not yet profiled */
	ROLE_SAMPLER,
	ROLE_STARTING, /* a sampler for which a stall is waiting, until its boost ends */
	ROLE_ENABLING, /* a waiting perf, for the microseconds that it takes to enable sampling */
};

/* Raises the calling thread to real-time priority, and moves it off the watched CPUs. */
void placement_init(struct placement *placement, const struct settings *settings,
		    const struct thread_places *threads);

/* Returns whether the watched threads have moved. */
bool placement_follow(struct placement *placement, const cpu_set_t *heartbeats,
		      const struct thread_places *threads);

/* The watched CPUs have changed: moves our threads, but for the heartbeats. */
void placement_move_threads(const struct placement *placement);

/* Whether we have a CPU that is not watched; and one on which no watched thread polls. */
bool placement_has_spare_cpu(const struct placement *placement);
bool placement_has_idle_time(const struct placement *placement);

/*
 * For a process that yields, and has owed us an answer for so long. If that is too long it is in a
 * hurry for a while, and *until_ns is not 0. Returns whether it must be placed again.
 */
bool placement_follow_lag(int64_t *until_ns, int64_t lag_ns, int64_t now_ns);

/* The least wanted by others of our CPUs. */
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

/* The same as a child_plan's before_exec, whose context is the placement. */
void placement_enter_worker(const void *placement);

/* For a child about to become perf, which would otherwise visit the starved CPU and starve. */
void placement_pin_perf(const struct placement *placement);
