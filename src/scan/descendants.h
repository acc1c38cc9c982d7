/*
 * The threads of some processes, and of all that descend from those, as the forks tell.
 */
#pragma once

#include <stdbool.h>

/* Zeroed, it is empty. */
struct descendants {
	unsigned char *bits; /* one for each id */
};

bool descendants_have(const struct descendants *descendants, int tid);

/* For an ancestor, or a thread that was there before the trace. Returns whether it is new. */
bool descendants_add(struct descendants *descendants, int tid);

/* The id may have been another thread's before. A thread's parent is its own process. */
void descendants_add_fork(struct descendants *descendants, int tid, int parent_pid);

void descendants_free(struct descendants *descendants);
