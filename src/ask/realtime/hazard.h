/*
 * The kinds of things that can make a real-time thread late, and each time that one happened.
 */
#pragma once

#include "ask/realtime/loop.h"
#include "ask/realtime/surroundings.h"

/* Those up to HAZARD_LOWER_WAKER can take any time at all, and so are the worse. */
enum hazard_kind {
	HAZARD_LOCK,
	HAZARD_WAIT,
	HAZARD_MAJOR_FAULT,
	HAZARD_BLOCKING_CALL,
	HAZARD_FORK,
	HAZARD_THREAD,
	HAZARD_BUDGET,
	HAZARD_LOWER_WAKER,
	HAZARD_SOFTIRQ_WAKER,
	HAZARD_PREEMPTED,
	HAZARD_FAULT,
	HAZARD_MAPPING,
	HAZARD_HEAP,
	HAZARD_ALLOCATION,
	HAZARD_MUTEX,
	HAZARD_SIGNAL,
	HAZARD_MIGRATION,
	HAZARD_RELATIVE_SLEEP,
	HAZARD_SETTABLE_CLOCK,
	HAZARD_UNLOCKED,
	HAZARD_IDLE_STATE,
	HAZARD_KINDS,
	HAZARD_NONE,
};

struct hazard_words {
	const char *name, *advice;
};

extern const struct hazard_words hazard_words[HAZARD_KINDS];

struct occurrence {
	enum hazard_kind kind;
	const struct step *step; /* NULL for one that is of the whole thread */
	const char *what;	 /* "waits for a pipe" */
	const char *call;	 /* the system call's name or the probed function's; or NULL */
	int64_t ns;		 /* -1 if it has no length */
	int other;		 /* the thread that woke or preempted it; or 0 */

	/* Only its stack can say whether this call of futex is for a lock. */
	enum { SURE, LOCK_OR_WAIT, LOCK_OR_NONE } doubt;
};

struct occurrences {
	struct occurrence *all;
	size_t count, capacity;
	size_t unknown_descriptors; /* calls that could not be judged */
};

/* prio_of() gives PRIO_UNKNOWN for a thread of which nothing is known. */
struct hazard_context {
	const struct surroundings *surroundings;
	int16_t (*prio_of)(void *state, int tid);
	void *state;
};

/* The caller frees found->all. */
void hazards_find(const struct loop *loop, const struct hazard_context *context,
		  struct occurrences *found);
