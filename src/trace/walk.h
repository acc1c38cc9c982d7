/*
 * Follows one thread, the subject, through a time, and cuts that time into pieces, each of which
 * says what held the subject up. Where the subject was blocked, the walk goes on with the thread
 * that woke it, on whichever CPU.
 */
#pragma once

#include "profile/session.h"
#include "trace/cpu_holder.h"
#include "trace/index.h"

/* A thread that the walk reached. The first is the subject. */
struct walked_thread {
	int tid;
	int16_t prio;
	int waiter; /* the index of the thread that it woke; or -1 */
	int depth;
	const struct thread_interval *wait; /* the longest of the waiter's waits that it ended */
};

struct piece {
	struct slice slice;
	const struct thread_interval *wait; /* only for SHARE_BLOCKED */
	int thread;			    /* its index in walk.threads */
	enum share_kind kind; /* SHARE_TASK stands for the task or interrupt that had the slice */
	enum relation relation;
	bool late;	       /* the subject should have been getting on, and was not */
	bool awaits_interrupt; /* the thread's timer is overdue, and no interrupt has begun since */
};

/* The caller sets the first four. The pieces follow one another without a gap. */
struct walk {
	struct trace_index *index;
	const struct session *session;
	struct stall stall;   /* its tid is the subject, even for a normal heartbeat */
	int16_t subject_prio; /* for where the trace does not tell */

	struct walked_thread *threads;
	size_t thread_count;
	size_t thread_capacity;
	struct piece *pieces;
	size_t count;
	size_t capacity;
};

/* For a real-time heartbeat it begins before the stall, if the CPU had been taken by then. */
void walk_stall(struct walk *walk);

void walk_free(struct walk *walk);

/* As holder_class_of(), but the subject itself is of CLASS_NONE. */
enum holder_class walk_class_of(const struct walk *walk, const struct piece *piece);

static inline bool walk_subject_runs(const struct walk *walk, const struct piece *piece)
{
	return piece->slice.holder == HOLDER_TASK && piece->slice.tid == walk->stall.tid;
}

/* The index of the piece that holds the instant. */
static inline size_t walk_find(const struct walk *walk, int64_t time_ns)
{
	return sorted_count_up_to(walk->pieces + 1, walk->count - 1, sizeof(struct piece),
				  (uint64_t)MAX(time_ns, 0));
}
