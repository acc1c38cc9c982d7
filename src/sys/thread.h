/*
 * Small threads, which hear no signals.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct thread_plan {
	const char *name;      /* NULL for the caller's */
	const cpu_set_t *cpus; /* likewise */
	int priority;	       /* of SCHED_FIFO; 0 for a normal thread */
	void *(*run)(void *context);
	void *context;
};

/* Returns 0 or an errno. After EINVAL the thread is running, but may use none of the CPUs. */
int thread_start(pthread_t *thread, const struct thread_plan *plan);

/* False if the thread has not ended within timeout_ns. */
bool thread_join(pthread_t thread, int64_t timeout_ns);

/* The CPU time that it has had; -1 once it has ended. */
int64_t thread_cpu_ns(pthread_t thread);

/* Makes it SCHED_FIFO, unless priority is 0. */
void thread_set_priority(pthread_t thread, int priority);
