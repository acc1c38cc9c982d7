/*
 * The distinct folded stacks of some samples, each with its totals. Zeroed, it is empty.
 */
#pragma once

#include "profile/fold.h"
#include "tally/ranking.h"

struct stacks {
	unsigned options;      /* FOLD_... */
	struct hashmap groups; /* from "process;root;...;leaf" to struct totals */
	struct buffer key;
};

void stacks_add(struct stacks *stacks, const struct sample *sample);
void stacks_free(struct stacks *stacks);
