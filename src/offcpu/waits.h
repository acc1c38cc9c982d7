/*
 * Off-CPU time without BPF. Joins the stack sampled as a thread leaves the CPU with the records of
 * its switch-out and switch-in, into one sample: blocked or preempted, weighted in nanoseconds.
 */
#pragma once

#include "offcpu/wakers.h"

/* Our name for context-switches, to tell it from the same event given with --event. */
#define WAITS_SWITCH_EVENT "leaving_cpu"

/* A frame such as "[no stack]", for time that belongs to no known code. */
#define PSEUDO_FRAME(words)                                                                        \
	{                                                                                          \
		.name = { "[" words "]", sizeof("[" words "]") - 1 }                               \
	}

struct waits {
	struct sink next;
	const struct session *session;
	const char *event; /* the event name that waits are given */
	int64_t begin_ns;  /* waiting before this is left out */
	int64_t end_ns;	   /* and so is waiting after this */
	bool has_wakings;  /* WAKING_EVENT was recorded to give waits their wakers */
	struct hashmap threads;
	struct wakers wakers;
};

/* next receives each wait when it ends, and all other samples and task events unchanged. */
void waits_init(struct waits *waits, const struct session *session, const char *event,
		const struct sink *next);
struct sink waits_sink(struct waits *waits);

/* Starts a wait whose switch-out was not recorded. sample gives thread, start, state and stack. */
void waits_assume(struct waits *waits, const struct sample *sample);

/* Ends the waits that are still open, at waits->end_ns. */
int waits_finish(struct waits *waits, struct error *error);
void waits_free(struct waits *waits);

/* Appends a line if the session's kernel does not say which waits are preemptions. */
void waits_describe_kernel(const struct session *session, struct buffer *lines);
