/*
 * The verdicts and counts of jobs that wait behind one which does not get on. While the output
 * cannot be written, a second worker judges them ahead of their turn. While a worker is stuck, the
 * snapshot has to do.
 */
#pragma once

#include "supervisor/jobs/worker_process.h"
#include "sys/wakeups.h"

struct overdue {
	const struct settings *settings;
	struct worker_process worker;
	struct job *job; /* the one that it judges; or NULL */
	int64_t began_ns;
};

/* For the jobs behind one that waits for the output. */
void overdue_judge(struct overdue *overdue, struct job *jobs, struct wakeups *wakeups);

/* Stops judging, since the writing goes on. */
void overdue_cancel(struct overdue *overdue);

/* For jobs that have made no progress since that time. */
void overdue_check_progress(struct overdue *overdue, struct job *jobs, int64_t since_ns,
			    struct wakeups *wakeups);

/* Logs and counts the job's stalls from what the supervisor knows, unless that has been done. */
void overdue_use_snapshot(struct metrics *metrics, struct job *job, const char *reason);

/* For a job whose worker has logged its verdicts, and not written it. */
void overdue_take_outcome(struct metrics *metrics, struct job *job, const struct outcome *outcome);
