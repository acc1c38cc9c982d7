/*
 * The threads that a process has when we attach, from /proc. perf tells nothing of a thread that
 * sleeps from before the recording until after it.
 */
#pragma once

#include "profile/incident.h"
#include "profile/sample.h"

struct proc_thread {
	int pid;
	int tid;
	char name[TASK_NAME_BYTES];
	bool runnable;
	char *kernel_stack; /* the leaf first, a name a line; empty where we may not read it */
};

/* Zeroed, it is empty. */
struct proc_threads {
	struct proc_thread *residents;
	size_t count;
	size_t capacity;
};

/* Fails unless pid is a live process. Copies its name, if name is given. */
int proc_threads_check_process(int pid, char name[TASK_NAME_BYTES], struct error *error);

/* Adds the threads of a process, its leader first. */
void proc_threads_read(struct proc_threads *proc_threads, int pid);
void proc_threads_free(struct proc_threads *proc_threads);
