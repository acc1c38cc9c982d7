/*
 * Cuts one thread's time into cycles, and judges each against its deadline. A cycle runs from when
 * the thread's usual wait was due to end until the thread is back there.
 */
#pragma once

#include "trace/usual_wait.h"

#define USUAL_CYCLES 32

enum cycle_outcome {
	CYCLE_MET,
	CYCLE_MISSED,
	CYCLE_UNSEEN,	  /* it may have been late, and the trace does not show it whole */
	CYCLE_MERGED,	  /* it was long, and may be many: the thread's queue was never empty */
	CYCLE_UNFINISHED, /* the thread, or the watch, ended in it */
};

struct cycle {
	int64_t start_ns;
	int64_t end_ns;
	enum cycle_outcome outcome;
	struct cycle_facts facts; /* the usual times are given only for a miss */
	int cpu;		  /* where the thread last ran in it */
	bool ongoing;		  /* it will be visited again at its end */
	bool continued;		  /* this is that visit */
	bool pushed_back;	  /* it began late, because one before it was a miss */
};

/* The caller sets the first four and the marks' states, and adds to the marks. */
struct cycles {
	int64_t deadline_ns;	   /* or 0, for the period of a real-time thread */
	int64_t least_deadline_ns; /* if it is the period */
	void (*visit)(void *context, const struct cycle *cycle);
	void *context;

	struct wait_marks marks;
	size_t next;	     /* the first mark that has not been taken in whole */
	size_t searched;     /* so many have been searched for a usual wait */
	int64_t advanced_ns; /* the history reaches back from here */

	struct usual_wait usual; /* zeroed until it is found */
	int64_t found_ns;	 /* the start of the first cycle from that wait */
	int64_t first_ns;	 /* and that of the thread's very first; or 0 */
	uint64_t new_place;	 /* where it has lately waited instead, on time */
	int new_place_waits;

	/* The cycle that is going on; or, while the thread is in its usual wait, the last. */
	struct open_cycle {
		bool is_open;
		bool has_arrived; /* the next mark is the usual wait that has ended it */
		size_t first_mark;
		int64_t start_ns;
		int64_t due_ns;	     /* earlier than its start, if it is catching up */
		int64_t expected_ns; /* a period after the last one was due */
		int64_t excused_ns;  /* for the work that piled up while its waker was late */
		int64_t asleep_ns;
		struct thread_activity fed; /* of its producers */
		int64_t longest_wait_ns;    /* for anything */
		bool realtime;
		bool follows_sleep;
		bool is_behind; /* since a miss, the thread has not slept in its usual wait */
		bool was_missed;
		bool has_hole;
		bool is_halfway;
		int64_t reported_ns; /* until when it was reported as ongoing; or 0 */
	} now;

	/* Of the latest that met their deadline, as rings. */
	int64_t lengths_ns[USUAL_CYCLES];
	int64_t asleep_ns[USUAL_CYCLES];
	size_t met;
};

/* The marks are complete until then. Visits the cycles that can be judged. */
void cycles_advance(struct cycles *cycles, int64_t now_ns);

/* The same when no mark is to come. */
void cycles_finish(struct cycles *cycles, int64_t now_ns);

/* Of the present cycle; 0 if it has none. */
int64_t cycles_deadline_ns(const struct cycles *cycles);

static inline bool cycles_have_wait(const struct cycles *cycles)
{
	return cycles->usual.place || cycles->usual.call;
}

void cycles_free(struct cycles *cycles);
