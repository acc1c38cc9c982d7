/*
 * The supervisor's side of a worker: starts it on an assignment, and collects it. Nothing here
 * waits.
 */
#pragma once

#include "supervisor/jobs/handoff.h"
#include "supervisor/record/placement.h"
#include "supervisor/service/metrics.h"
#include "sys/child.h"

/* The caller sets the first two. */
struct worker_process {
	const struct placement *placement;
	struct metrics *metrics;

	struct child child;
	int handoff_fd;
	struct outcome *outcome; /* of the latest assignment; NULL until it is opened */
	bool must_fork;
};

enum worker_state {
	WORKER_IDLE, /* also if it never got to its assignment, which is then to be given again */
	WORKER_BUSY,
	WORKER_ENDED, /* just now */
	WORKER_DIED,  /* likewise, and the error says how */
};

/* The first start does this too, where a failure is not worth knowing of sooner. */
int worker_process_open(struct worker_process *worker, struct error *error);

int worker_process_start(struct worker_process *worker, struct assignment assignment,
			 struct error *error);

enum worker_state worker_process_poll(struct worker_process *worker, struct error *error);

/* The starved CPUs have changed. */
void worker_process_place(const struct worker_process *worker);

/* Kills it, and leaves it idle. */
void worker_process_release(struct worker_process *worker);
