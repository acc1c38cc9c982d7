/*
 * The supervisor's side of a worker: starts it on an assignment, and collects it. Nothing here
 * waits. As a rule a worker is the converter: a fork would share our locked pages, and make the
 * real-time loop fault on them.
 */
#pragma once

#include "supervisor/jobs/handoff.h"
#include "supervisor/record/placement.h"
#include "supervisor/service/metrics.h"
#include "sys/child.h"

/* The caller sets the first three. */
struct worker_process {
	const struct placement *placement;
	struct metrics *metrics;
	int converter_fd;

	bool hurried; /* the caller's: it does not yield to other work */
	bool yields;  /* it has been put in the idle group */
	struct child child;
	int handoff_fd;
	struct outcome *outcome; /* of the latest assignment; NULL until it is opened */
};

enum worker_state {
	WORKER_IDLE,
	WORKER_BUSY,
	WORKER_ENDED, /* just now */
	WORKER_DIED,  /* likewise, and the error says how */
};

/* The first start does this too, where a failure is not worth knowing of sooner. */
int worker_process_open(struct worker_process *worker, struct error *error);

int worker_process_start(struct worker_process *worker, struct assignment assignment,
			 struct error *error);

enum worker_state worker_process_poll(struct worker_process *worker, struct error *error);

/* The starved CPUs have changed, or its hurry. */
void worker_process_place(struct worker_process *worker);

/* Kills it, and leaves it idle. */
void worker_process_release(struct worker_process *worker);
