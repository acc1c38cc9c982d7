/*
 * Reads /proc and /sys into a capture. Nothing else on the way to a verdict does.
 *
 * A fact that a new rule needs is read here and added to the capture's format, never read later.
 */
#pragma once

#include "capture/capture.h"

/* For the threads and handlers of its trace, and the cgroups of those and of its snapshots. */
void collect_machine(struct capture *capture);

/* For further threads, by a set of their ids. */
void collect_threads(struct machine *machine, const struct hashmap *tids);
