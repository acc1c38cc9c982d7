/*
 * Finds the times in which a thread was kept from running: it waited for a CPU or for its overdue
 * timer, was interrupted, was stopped, slept uninterruptibly, or waited for a priority-inheritance
 * lock.
 */
#pragma once

#include "sys/clock.h"
#include "trace/thread_states.h"

/* A miss that has lasted this long is reported at once, while the trace still has its start. */
#define ONGOING_NS SECOND_NS

struct delay {
	int tid;
	int cpu;
	int64_t start_ns;
	int64_t end_ns;
	int64_t late_ns; /* its length, less the moments in which the thread ran */
	bool ongoing;	 /* it has lasted long, and will be reported again at its end */
	bool continued;	 /* this is that second report */
	bool withdrawn;	 /* it was no cycle: the thread had left its loop, and has ended */

	/*
	 * The delay includes a sleep that looks like a priority inversion. Only a stack can tell
	 * whether the thread waited for a mutex, or slept by choice.
	 */
	bool doubtful;
	uint64_t place; /* of that sleep */
	int16_t prio;
};

/* The caller sets the first three. */
struct delays {
	int64_t threshold_ns;
	void (*report)(void *context, const struct delay *delay, const char *name);
	void *context;
	bool lacks_interrupts; /* the trace does, so any time on a CPU ends a delay */

	struct hashmap threads;
};

/* Takes the intervals of a struct thread_states, and reports each delay over the threshold. */
void delays_add(struct delays *delays, const struct thread_interval *interval, const char *name);

/* Afterwards the delays can take the intervals of another trace. */
void delays_free(struct delays *delays);
