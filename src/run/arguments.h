/*
 * The arguments of a run's processes, for --arguments. perf does not record them, so a thread reads
 * them from /proc while the command runs. Zeroed, it has none.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "profile/thread.h"
#include "sys/hashmap.h"

struct arguments {
	struct hashmap processes; /* by pid: all that /proc has listed */
	struct command_line *lines;
	size_t line_count, line_capacity;
	int64_t looks;
	pthread_t reader;
	atomic_bool is_reading;
};

/* Follows these processes, "12,34", and their descendants. */
int arguments_start(struct arguments *arguments, struct text pids, struct error *error);
void arguments_stop(struct arguments *arguments);

/* After the stop, in order of time. */
void arguments_add_exec(struct arguments *arguments, const struct thread_exec *exec);

/* Those of a main thread's last program, borrowed; NULL if it was not seen running that. */
char *arguments_of(const struct arguments *arguments, const struct thread *thread);

void arguments_free(struct arguments *arguments);
