/*
 * Reads /proc and /sys into a capture. Nothing else on the way to a verdict does.
 */
#pragma once

#include "capture/capture.h"

/* For the threads and handlers of its trace, and the cgroups of those and of its snapshots. */
void collect_machine(struct capture *capture);

/* For further threads, by a set of their ids. */
void collect_threads(struct machine *machine, const struct hashmap *tids);
