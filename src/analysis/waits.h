/*
 * Off-CPU time without BPF. The stack sampled as a thread leaves the CPU, and perf's records of its
 * leaving and coming back, become one sample: blocked or preempted, weighted in nanoseconds.
 */
#pragma once

#include "profile/sample.h"
#include "sys/hashmap.h"

/* A name of our own, so that a user's --event context-switches stays another event. */
#define WAITS_SWITCH_EVENT "leaving_cpu"

/* Stands where there is time to account for, and no code to name. */
#define PSEUDO_FRAME(words)                                                                        \
	{                                                                                          \
		.name = { "[" words "]", sizeof("[" words "]") - 1 }                               \
	}

struct waits {
	struct sink next;
	const struct session *session;
	const char *event; /* the name that waits go under */
	int64_t begin_ns;  /* waiting before this is left out */
	int64_t end_ns;	   /* and so is waiting after this */
	struct hashmap threads;
};

/* next gets the waits, each as it ends, and everything else that is read as it is. */
void waits_init(struct waits *waits, const struct session *session, const char *event,
		const struct sink *next);
struct sink waits_sink(struct waits *waits);

/* Tells of a wait that perf did not see begin: the sample has its thread, start, state and stack.
 */
void waits_assume(struct waits *waits, const struct sample *sample);

/* Ends, at end_ns, the waits of the threads that never came back. */
int waits_finish(struct waits *waits, int64_t end_ns, struct error *error);
void waits_free(struct waits *waits);
