/*
 * The .folded and .svg files of each thread, and of each additional event. A thread's are drawn by
 * a worker as soon as it ends, so that only live threads take memory, and perf script need not
 * wait.
 */
#pragma once

#include <pthread.h>

#include "profile/sample.h"
#include "profile/thread.h"
#include "run/results.h"
#include "sys/hashmap.h"

struct graphs {
	const struct results *results;
	struct hashmap threads, events; /* to the graphs that are not yet queued */

	pthread_t *workers;
	int worker_count, most_workers;
	pthread_mutex_t lock; /* protects the fields below */
	pthread_cond_t changed;
	struct graph *queue;
	bool closing, failed;
	struct error failure;
};

int graphs_init(struct graphs *graphs, const struct results *results, int jobs,
		struct error *error);
void graphs_add(struct graphs *graphs, const struct sample *row);
void graphs_end_thread(struct graphs *graphs, const struct thread *thread);

/* Draws all that is left, waits for the workers, and frees everything. */
int graphs_finish(struct graphs *graphs, struct error *error);
