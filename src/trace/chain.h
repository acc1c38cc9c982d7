/*
 * Finds the chain of threads that waited for one another in a miss, and chooses the stacks in the
 * trace that show where each of them was.
 */
#pragma once

#include "trace/walk.h"

/* Call it after shares_add() of the same walk. */
void chain_add(const struct walk *walk, struct incident *incident);
