/*
 * The moments at which one thread may have been waiting for its next piece of work: its sleeps, and
 * the waits that it passed without one. It owns its array.
 */
#pragma once

#include "sys/clock.h"
#include "trace/thread_states.h"

/* A thread that sleeps in a system call does so this soon after it has entered the call. */
#define CALL_TO_SLEEP_NS (50 * MICROSECOND_NS)

#define MOST_PRODUCERS 4

enum mark_kind {
	MARK_SLEEP,
	MARK_FORCED_SLEEP, /* an uninterruptible one */
	MARK_STOP,
	MARK_CALL,  /* it entered a system call that may wait */
	MARK_TIMER, /* it turned to a timer that was due already */
	MARK_HOLE,  /* its state is not known */
};

struct wait_mark {
	int64_t start_ns;
	int64_t end_ns; /* when it was due to end; NEVER_NS while it goes on */
	union {
		uint64_t key;	/* a sleep's place, or 0 if that is unknown; or the call */
		int64_t due_ns; /* of a timer */
	};
	enum mark_kind kind;
	struct thread_activity fed; /* of the producers, since the mark before ended */
	int64_t held_ns;	    /* the longest wait for a CPU in that time */
	int cpu;		    /* where the thread last ran before it */
	bool by_timer;
	bool polls;
	bool realtime; /* the thread was so then */
};

/* A thread that has lately woken this one, and so may give it more work without a wake-up. */
struct producer {
	int tid;
	struct thread_activity seen;
};

/* The caller sets the first. */
struct wait_marks {
	const struct thread_states *states;

	struct wait_mark *all;
	size_t count;
	size_t capacity;

	bool realtime;
	int cpu;	  /* where it last ran */
	uint64_t place;	  /* of its latest switch */
	uint64_t timer;	  /* the latest that it set */
	int64_t due_ns;	  /* of that, on the timer's own clock */
	int64_t ahead_ns; /* by which that clock is ahead of the trace's */
	bool is_pending;  /* it was set for the future, and the thread has not slept since */

	struct producer producers[MOST_PRODUCERS];
	size_t producer_count;	    /* ever */
	struct thread_activity fed; /* these two are for the next mark */
	int64_t held_ns;
};

/* An event of the thread's own, after the interval that this event ends. */
void wait_marks_add_event(struct wait_marks *marks, const struct trace_event *event);
void wait_marks_add_interval(struct wait_marks *marks, const struct thread_interval *interval);

/* Brings marks->fed up to that time. */
void wait_marks_follow_producers(struct wait_marks *marks, int64_t now_ns);

/* Removes the oldest. */
void wait_marks_drop(struct wait_marks *marks, size_t count);
void wait_marks_free(struct wait_marks *marks);

static inline bool mark_is_open(const struct wait_mark *mark)
{
	return mark->end_ns == NEVER_NS;
}

/* Whether the thread fell asleep in the system call of the mark before. */
static inline bool mark_follows_call(const struct wait_mark *sleep)
{
	return sleep[-1].kind == MARK_CALL &&
	       sleep->start_ns - sleep[-1].start_ns < CALL_TO_SLEEP_NS;
}
