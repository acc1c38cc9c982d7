/*
 * Tells a starved CPU from a heartbeat that was late through our own state: stopped, frozen,
 * throttled, or behind our own work. Pure, like the detector.
 */
#pragma once

#include "supervisor/detect/cpustat.h"
#include "supervisor/detect/snapshot.h"

/* What we know of the real-time loop's latest sleep, and of our latest search through /proc. */
struct absence {
	int64_t overslept_ns;
	int64_t continued_ns; /* when the last SIGCONT came */
	struct search_cost search;
};

/* This needs no snapshot, so no perf is woken for it. */
bool self_check_was_absent(const struct stall *stall, const struct absence *absence,
			   const struct growth *growth);

bool self_check_held_ourselves_up(const struct stall *stall, const struct snapshot *snapshot,
				  const struct growth *growth);

/* Likely, but not proven. The stall is reported, but our perfs are not raised to outrank it. */
bool self_check_may_be_ours(const struct snapshot *snapshot);

/* Whether a beat is later than our own work could have made it, which ends that doubt. */
bool self_check_has_lapsed(int64_t late_ns, int64_t threshold_ns);
