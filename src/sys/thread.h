/*
 * Small threads at normal priority, which hear no signals.
 */
#pragma once

#include <pthread.h>
#include <sched.h>

/* Returns 0 or an errno. After EINVAL the thread is running, but may use none of cpus. */
int thread_start(pthread_t *thread, const char *name, const cpu_set_t *cpus, void *(*run)(void *),
		 void *context);
