/*
 * A normal thread that does, in order, errands on which the supervisor must not wait. They reach it
 * through a socket, so sending takes no lock, and works from a forked child too.
 */
#pragma once

#include <pthread.h>

#include "sys/cpus.h"

struct io_thread {
	void (*run)(int kind, const char *words);
	bool started;
	int fds[2]; /* [1] is the end to send to */
	pthread_t thread;
};

int io_thread_start(struct io_thread *io_thread, const char *name, const cpu_set_t *cpus,
		    struct error *error);

/* Never blocks. False if the clerk is too far behind to take it. kind is from 1 to 127. */
bool io_thread_send(const struct io_thread *io_thread, int kind, struct text words);

/* Lets it finish its errands, unless one of them is stuck. */
void io_thread_stop(struct io_thread *io_thread);
