/*
 * What state each thread was in, from the events of all traced CPUs in order of time. It keeps only
 * each thread's present state, and passes every interval on as it ends.
 */
#pragma once

#include "profile/incident.h"
#include "profile/sample.h"
#include "profile/trace.h"
#include "sys/cpus.h"
#include "sys/hashmap.h"

enum thread_state {
	THREAD_UNKNOWN,
	THREAD_IN_SLACK, /* its timer is due, but may still fire later within its slack
			  */
	THREAD_RUNNING,
	THREAD_INTERRUPTED,
	THREAD_OVERDUE, /* its timer is past its slack, and has not woken it yet */
	THREAD_RUNNABLE,

	/* These end when something wakes it. */
	THREAD_ASLEEP,
	THREAD_UNINTERRUPTIBLE,
	THREAD_SPINNING, /* in the kernel, for the running owner of a priority-inheritance lock */
};

/* The wakers that are not threads. */
enum { WAKER_UNKNOWN = -1, WAKER_INTERRUPT };

struct thread_interval {
	int64_t start_ns;
	int64_t end_ns;
	int tid;
	int waker; /* of a wait that has ended */

	/* Of a timer that it has set since it last got a CPU, or whose sleep a stop has cut; or 0.
	 */
	int64_t due_ns;
	uint64_t place; /* of a sleep; or 0 */
	enum thread_state state;
	int16_t cpu; /* where it ran or waited; for a sleep, where it last ran */
	int16_t waker_cpu;
	int16_t prio;	      /* its own, and not one that it has inherited */
	bool open;	      /* it goes on after end_ns */
	bool cut_short;	      /* by a hole, so how it ended is not known */
	bool preempted;	      /* it began with a preemption */
	bool exited;	      /* it is no sleep: the thread has exited */
	bool stopped;	      /* by a signal, a debugger or the freezer */
	bool frozen;	      /* by the freezer */
	bool woken_here;      /* from the CPU that it waits for, which so knows of it at once */
	bool boosts_owner;    /* the thread waits for a priority-inheritance lock */
	bool by_timer;	      /* a timer woke the thread */
	bool has_stack;	      /* the event at start_ns has a stack */
	bool waker_has_stack; /* the event at end_ns has a stack */
};

static inline int64_t interval_ns(const struct thread_interval *interval)
{
	return interval->end_ns - interval->start_ns;
}

/* What the events alone say of a wait. Its stack can refine that later. */
static inline enum wait_kind interval_wait_kind(const struct thread_interval *wait)
{
	if (wait->state == THREAD_UNINTERRUPTIBLE)
		return WAIT_UNINTERRUPTIBLE;
	if (wait->stopped)
		return wait->frozen ? WAIT_FROZEN : WAIT_STOPPED;
	if (wait->boosts_owner)
		return WAIT_PI_MUTEX;
	return wait->by_timer ? WAIT_SLEEP : WAIT_UNKNOWN;
}

/* What a thread has done since it was first seen. */
struct thread_activity {
	int64_t ran_ns;
	int64_t sleeps;
};

/* The caller sets the first three. name is the latest that the trace gave the thread, or "". */
struct thread_states {
	cpu_set_t traced;
	void (*visit)(void *context, const struct thread_interval *interval, const char *name);
	void *context;

	struct hashmap threads;
	struct hashmap timers;
	struct cpu_state *cpus;
};

/* A hole has the time of the event that follows it. */
void thread_states_add(struct thread_states *states, const struct trace_event *event);

struct thread_activity thread_states_activity(const struct thread_states *states, int tid,
					      int64_t now_ns);

/* Visits each thread's present interval, as open and lasting until then. */
void thread_states_visit_open(struct thread_states *states, int64_t until_ns);

/* Afterwards the states can take another trace. */
void thread_states_free(struct thread_states *states);
