/*
 * The takes that wait to be written, and the one worker that writes them, in order. The backlog
 * owns them. Nothing here blocks.
 */
#pragma once

#include "watch/service/metrics.h"
#include "watch/write/worker.h"

struct job_queue {
	struct worker_plan plan; /* of the first take, while the worker runs */
	struct metrics *metrics;
	struct job *jobs;
	struct child worker;
	int64_t retry_ns;
	int refusals; /* failed starts of a worker, in a row */
	bool abandoned;
	bool last_failed;
};

int job_queue_open(struct job_queue *job_queue, const struct worker_plan *plan,
		   struct metrics *metrics, struct error *error);
void job_queue_close(struct job_queue *job_queue);

void job_queue_tend(struct job_queue *job_queue, struct wakeups *wakeups);

/* Brings a waiting copy of the stall up to date. False if no copy is waiting any more. */
bool job_queue_follow_stall(struct job_queue *job_queue, const struct stall *stall);

/* Patience is only ever lowered. */
void job_queue_lose_patience(struct job_queue *job_queue, enum patience patience);

/* Kills the worker; of what is left, only the recordings are kept. */
void job_queue_abandon(struct job_queue *job_queue);
