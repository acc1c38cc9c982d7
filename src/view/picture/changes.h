/*
 * The table of what grew and what shrank between the two sides of a pile, by share.
 */
#pragma once

#include "view/picture/flame_stacks.h"

enum change_grouping {
	CHANGE_BY_FUNCTION, /* the running one */
	CHANGE_BY_CALLER,   /* every function on the stack, once */
	CHANGE_BY_PROCESS,
};

/* The pile must be neither reversed nor without its processes. */
void changes_print(const struct flame_stacks *pile, enum change_grouping grouping, size_t limit,
		   FILE *out);
