/*
 * Writes the copy of a recording that perf script reads: with aliases for its paths, masks for its
 * names, and without the mappings of processes that have no samples.
 */
#pragma once

#include "perf/names/aliases.h"
#include "perf/names/masks.h"

/* Returns 0, or -1 with errno. */
int copy_write(const struct aliases *aliases, struct masks *masks, int fd);
