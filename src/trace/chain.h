/*
 * From a walk that has become a breakdown: the chain of threads that waited for one another, and
 * the stacks in the trace that tell where each of them was.
 */
#pragma once

#include "trace/walk.h"

/* The incident's spans must be the walk's pieces. */
void chain_add(const struct walk *walk, struct incident *incident);
