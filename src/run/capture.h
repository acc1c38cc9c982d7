/*
 * The perf record of a run. It first tries all the events that a wall-clock profile can use, and
 * falls back to fewer if perf refuses. Zeroed, it is not started.
 */
#pragma once

#include "perf/perf_session.h"
#include "run/plan.h"

enum coverage {
	COVERAGE_FULL,
	COVERAGE_NO_TRACEPOINTS, /* no wakers, and no stacks for the creation of threads */
	COVERAGE_USER_ONLY,	 /* also none for waits, or for time in the kernel */
};

struct capture {
	struct perf_session perf;
	enum coverage coverage;
	bool build_ids, without_build_ids; /* as in a record_spec */
};

/* Whether it records who wakes whom. */
bool capture_has_wakings(const struct capture *capture, const struct run_plan *plan);

/* pids is a list as perf takes it. */
struct perf_plan capture_plan(const struct capture *capture, const struct run_plan *plan,
			      const char *pids, const char *data_path);

/* Returns once perf is recording. */
int capture_start(struct capture *capture, const struct run_plan *plan, const char *pids,
		  const char *data_path, struct error *error);
