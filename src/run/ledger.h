/*
 * Accounts for every nanosecond of every thread's life. Waits are timed exactly; what lies between
 * them was spent running, and each clock sample is weighted with as much as came since the last.
 */
#pragma once

#include "perf/waits.h"
#include "profile/thread.h"
#include "run/census.h"

struct ledger_rules {
	int64_t begin_ns; /* NEVER_NS: at the first exec */
	int64_t end_ns;
	int64_t period_ns;
	int64_t min_wait_ns;
	bool user_only;	      /* the clock was not sampled in the kernel */
	bool keeps_fork_rows; /* the tracepoint was also asked for as an event */
};

struct ledger_output {
	int (*row)(void *state, const struct sample *row, struct error *error);
	int (*message)(void *state, const struct message_form *form, const void *object,
		       struct error *error);
	void *state;
};

struct ledger {
	struct ledger_rules rules;
	struct ledger_output output;
	struct waits waits;
	struct table accounts; /* by thread id */
	struct frame *frames;  /* of a stack that was mended */
	size_t frame_capacity;
};

/* An address that lies in no mapping: what an unwinder finds once it has lost its way. */
static inline bool frame_is_stray(const struct frame *frame)
{
	return frame->kind == FRAME_USER && !frame->name.length && !frame->path.length;
}

/* A ledger must not move once it is initialised. */
void ledger_init(struct ledger *ledger, const struct session *session,
		 const struct ledger_rules *rules, const struct ledger_output *output);

/* Opens the account of a thread that was there before the beginning. */
void ledger_adopt(struct ledger *ledger, const struct resident *resident);

/* Takes what is read from the recording. */
struct sink ledger_sink(struct ledger *ledger);

/* Closes the accounts of the threads that outlived the recording. */
int ledger_finish(struct ledger *ledger, struct error *error);
void ledger_free(struct ledger *ledger);
