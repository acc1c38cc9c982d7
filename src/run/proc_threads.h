/*
 * The threads that a process has when we attach, from /proc. perf records nothing about a thread
 * that sleeps through the whole recording.
 */
#pragma once

#include "offcpu/thread_time.h"

/* Zeroed, it is empty. */
struct proc_threads {
	struct existing_thread *threads;
	size_t count;
	size_t capacity;
};

/* Fails unless pid is a live process. Copies its name. */
int proc_threads_check_process(int pid, char name[TASK_NAME_BYTES], struct error *error);

/* Adds the threads of a process, its leader first. */
void proc_threads_read(struct proc_threads *list, int pid);
void proc_threads_free(struct proc_threads *list);
