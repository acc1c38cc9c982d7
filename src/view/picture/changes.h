/*
 * The table of what grew and what shrank between the two sides of a comparison, by share.
 */
#pragma once

#include "view/picture/flame_stacks.h"

enum change_grouping {
	CHANGE_BY_FUNCTION, /* the running one */
	CHANGE_BY_CALLER,   /* every function on the stack, once */
	CHANGE_BY_PROCESS,
};

/* The stacks must not be reversed, and must start with their processes. */
int changes_print(const struct flame_stacks *stacks, enum change_grouping grouping, size_t limit,
		  FILE *out, struct error *error);
