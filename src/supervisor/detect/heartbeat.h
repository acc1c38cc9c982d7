/*
 * A normal thread, pinned to a CPU, that sleeps to a deadline and notes how late it woke. It takes
 * no lock and allocates nothing, so the supervisor never waits for it. It runs until exit.
 */
#pragma once

#include "supervisor/detect/link.h"
#include "supervisor/service/histogram.h"

struct heartbeat {
	int cpu;
	const struct timing *timing;
	const struct link *link;
	struct histogram *lateness;

	struct queue late_beats; /* each is pushed before due_ns moves on */
	_Atomic int tid;	 /* 0 until it has run */

	/* Of the next beat; NEVER_NS while the CPU is offline or outside our cpuset. */
	_Atomic int64_t due_ns;
};

/* The first four fields must be set. */
int heartbeat_start(struct heartbeat *heartbeat, struct error *error);

/* These two serve a real-time heartbeat as well. */
int heartbeat_start_thread(int cpu, int priority, void *(*run)(void *context), void *context,
			   struct error *error);

/* The kernel unpins a thread whose CPU goes offline or leaves the cpuset. This waits to go back. */
void heartbeat_return_to_cpu(int cpu, _Atomic int64_t *due_ns);
