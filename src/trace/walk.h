/*
 * Walks a thread through a time, and says of each piece of it who held things up. Where the thread
 * was blocked, the walk goes on with the thread that woke it, on whichever CPU.
 */
#pragma once

#include "trace/index.h"
#include "trace/shares.h"

/* A thread that the walk reached. The first is the subject. */
struct walked_thread {
	int tid;
	int16_t prio;
	int waiter; /* the index of the thread that it woke; or -1 */
	int depth;
	const struct thread_interval *wait; /* the longest of that thread's that it ended */
};

struct piece {
	struct slice slice;
	const struct cpu_trace *trace;
	const struct thread_interval *interval; /* NULL where the thread's state is not known */
	int thread;				/* its index */
	enum share_kind kind;			/* SHARE_TASK stands for whoever had the slice */
	enum relation relation;
	bool late;
};

/* The caller sets the first three. The pieces follow one another without a gap. */
struct walk {
	struct trace_index *history;
	const struct stall *stall;
	int16_t subject_prio; /* for where the trace does not tell */

	struct walked_thread *threads;
	size_t thread_count;
	size_t thread_capacity;
	struct piece *pieces;
	size_t count;
	size_t capacity;
};

/* For a heartbeat it begins earlier than the stall, if the CPU had been taken by then. */
void walk_stall(struct walk *walk);

void walk_free(struct walk *walk);
