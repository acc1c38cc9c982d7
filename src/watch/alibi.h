/*
 * Tells a starved CPU from a heartbeat that was late through our own state: stopped, frozen,
 * throttled, or behind our own perf. Pure, like the detector.
 */
#pragma once

#include "watch/gauges.h"
#include "watch/snapshot.h"

/* What the supervisor knows of its own latest sleep. */
struct absence {
	int64_t overslept_ns;
	int64_t continued_ns; /* when the last SIGCONT came */
};

/* This needs no snapshot, so no perf is woken for it. */
bool alibi_was_absent(const struct stall *stall, const struct absence *absence,
		      const struct growth *growth);

bool alibi_held_ourselves_up(const struct stall *stall, const struct snapshot *snapshot,
			     const struct growth *growth);
