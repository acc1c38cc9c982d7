/*
 * What the programs that stage misses share: sleeping, spinning, and threads of a given rank.
 */
#pragma once

#include <err.h>
#include <pthread.h>
#include <sys/prctl.h>

#include "now.h"

/* A function that a report is to name. If it were static, the compiler might rename it. */
#define NAMED __attribute__((noinline))

static inline void sleep_until(int64_t ns)
{
	const struct timespec until = { ns / 1000000000, ns % 1000000000 };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

/* Inlined, so that its time is its caller's. */
static inline __attribute__((always_inline)) void spin_until(int64_t end_ns)
{
	while (now_ns() < end_ns)
		for (volatile int i = 0; i < 2000; i++)
			;
}

static inline void become(const char *name, int on_cpu, int priority)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(on_cpu, &set);
	prctl(PR_SET_NAME, name);
	if (sched_setaffinity(0, sizeof(set), &set) < 0 ||
	    sched_setscheduler(0, priority ? SCHED_FIFO : SCHED_OTHER,
			       &(struct sched_param){ priority }) < 0)
		err(1, "cannot run at priority %d on cpu %d", priority, on_cpu);
}

static inline pthread_t start(void *(*run)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, argument))
		errx(1, "cannot start a thread");
	return thread;
}
