/*
 * The written sessions that wait for --exec. A worker of their own runs it for one after another,
 * so that a slow program holds up no session.
 */
#pragma once

#include "supervisor/jobs/worker_process.h"
#include "sys/queue.h"

struct hook_queue {
	const struct settings *settings;
	struct worker_process worker;
	struct queue documents; /* descriptors */
	int current_fd;		/* the document that is being run; or -1 */
	int64_t deadline_ns;	/* no run begins after this */
};

/* Checks at the start what would otherwise fail at the first stall. */
int hook_queue_check(const char *program, struct error *error);

/* A file and not a pipe, so that a program which reads none of it blocks nobody. */
int hook_queue_create_document(struct error *error);

/* It lasts until exit. */
void hook_queue_init(struct hook_queue *queue, const struct settings *settings,
		     const struct worker_process *worker);

/* Takes the descriptor over. If too many wait, that is logged and counted as a failure. */
void hook_queue_add(struct hook_queue *queue, int document_fd);

void hook_queue_poll(struct hook_queue *queue, int64_t now_ns);

bool hook_queue_is_empty(const struct hook_queue *queue);

/* Ends the program that runs, and logs for how many sessions it was not run. */
void hook_queue_drop(struct hook_queue *queue);
