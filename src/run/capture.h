/*
 * The perf record of a run. It asks for all that a wall-clock profile can use, and then for less,
 * until perf agrees. Zeroed, it is not started.
 */
#pragma once

#include "perf/perf_session.h"
#include "run/plan.h"

/* The names of the events, besides the waits', in the recording. */
#define RUNNING_EVENT "on_cpu"
#define FORK_EVENT "sched:sched_process_fork"

enum reach {
	REACH_ALL,
	REACH_NO_TRACEPOINTS, /* so no stack for the creation of a thread */
	REACH_USER_ONLY,      /* nor for waits, nor for time in the kernel */
};

struct capture {
	struct perf_session perf;
	enum reach reach;
};

/* pids is a list as perf takes it. */
struct perf_plan capture_plan(const struct run_plan *plan, enum reach reach, const char *pids,
			      const char *data_path);

/* Returns once perf is recording. */
int capture_start(struct capture *capture, const struct run_plan *plan, const char *pids,
		  const char *data_path, struct error *error);

bool run_asks_for_event(const struct run_plan *plan, const char *event);
