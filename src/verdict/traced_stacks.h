/*
 * Names the functions of a miss's shares and links from the call stacks recorded with tracepoints,
 * since a miss is often too short for the sampler to hit.
 */
#pragma once

#include "profile/session.h"
#include "verdict/code_tally.h"

struct traced_stacks {
	struct session *session;
	struct hashmap times; /* of the stacks that are wanted */
	struct code_tally tally;
};

void traced_stacks_init(struct traced_stacks *stacks, struct session *session);

/* Takes in one of the tracepoints' samples. */
void traced_stacks_add(struct traced_stacks *stacks, const struct sample *sample);

/* Writes the functions into the session, and frees the rest. */
void traced_stacks_finish(struct traced_stacks *stacks);
