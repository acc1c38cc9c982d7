/*
 * Accounts for every nanosecond of every thread's life. Waits are timed exactly, and the time
 * between them is running time. Each clock sample is weighted with the running time since the last.
 */
#pragma once

#include "offcpu/waits.h"
#include "profile/event.h"
#include "profile/thread.h"

/* The events that the recording has, besides RUNNING_EVENT and WAITS_SWITCH_EVENT. */
#define FORK_EVENT "sched:sched_process_fork"

struct thread_time_rules {
	int64_t begin_ns; /* NEVER_NS: at the first exec */
	int64_t end_ns;
	int64_t period_ns;
	int64_t min_wait_ns;
	bool user_only;	      /* the clock was not sampled in the kernel */
	bool has_wakings;     /* as in struct waits */
	bool keeps_fork_rows; /* the tracepoint was also asked for as an event */
};

/* A thread that was there before the recording began. */
struct existing_thread {
	int pid;
	int tid;
	char name[TASK_NAME_BYTES];
	bool runnable;
	char *kernel_stack; /* one function a line, the leaf first; empty if unknown */
};

struct thread_time_output {
	int (*row)(void *state, const struct sample *row, struct error *error);
	int (*message)(void *state, const struct message_form *form, const void *object,
		       struct error *error);
	void *state;

	/* Each wait, however short, before any row of it; or NULL. */
	void (*wait)(void *state, const struct sample *wait);
};

struct thread_time {
	struct thread_time_rules rules;
	struct thread_time_output output;
	struct waits waits;
	struct hashmap accounts; /* by thread id */
	struct frame *frames;	 /* of the latest stack that was cut short */
	size_t frame_capacity;
};

/* An address outside every mapping, which shows that unwinding went wrong. */
static inline bool frame_is_stray(const struct frame *frame)
{
	return frame->kind == FRAME_USER && !frame->name.length && !frame->path.length;
}

/* thread_time points to itself, so it must not be moved afterwards. */
void thread_time_init(struct thread_time *thread_time, const struct session *session,
		      const struct thread_time_rules *rules,
		      const struct thread_time_output *output);

/* Call it before the first sample. */
void thread_time_add_existing(struct thread_time *thread_time,
			      const struct existing_thread *thread);

/* For the samples and task events of the recording. */
struct sink thread_time_sink(struct thread_time *thread_time);

/* Closes the accounts of the threads that outlived the recording. */
int thread_time_finish(struct thread_time *thread_time, struct error *error);
void thread_time_free(struct thread_time *thread_time);
