/*
 * Accounts for every nanosecond of every thread's life. Waits are timed exactly; what lies between
 * them was spent running, and each clock sample is weighted with as much as came since the last.
 */
#pragma once

#include "analysis/waits.h"
#include "profile/thread.h"
#include "run/proc_threads.h"

struct thread_time_rules {
	int64_t begin_ns; /* NEVER_NS: at the first exec */
	int64_t end_ns;
	int64_t period_ns;
	int64_t min_wait_ns;
	bool user_only;	      /* the clock was not sampled in the kernel */
	bool keeps_fork_rows; /* the tracepoint was also asked for as an event */
};

struct thread_time_output {
	int (*row)(void *state, const struct sample *row, struct error *error);
	int (*message)(void *state, const struct message_form *form, const void *object,
		       struct error *error);
	void *state;
};

struct thread_time {
	struct thread_time_rules rules;
	struct thread_time_output output;
	struct waits waits;
	struct hashmap accounts; /* by thread id */
	struct frame *frames;	 /* of a stack that was mended */
	size_t frame_capacity;
};

/* An address that lies in no mapping: what an unwinder finds once it has lost its way. */
static inline bool frame_is_stray(const struct frame *frame)
{
	return frame->kind == FRAME_USER && !frame->name.length && !frame->path.length;
}

/* A ledger must not move once it is initialised. */
void thread_time_init(struct thread_time *thread_time, const struct session *session,
		      const struct thread_time_rules *rules,
		      const struct thread_time_output *output);

/* Opens the account of a thread that was there before the beginning. */
void thread_time_adopt(struct thread_time *thread_time, const struct proc_thread *resident);

/* Takes what is read from the recording. */
struct sink thread_time_sink(struct thread_time *thread_time);

/* Closes the accounts of the threads that outlived the recording. */
int thread_time_finish(struct thread_time *thread_time, struct error *error);
void thread_time_free(struct thread_time *thread_time);
