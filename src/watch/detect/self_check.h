/*
 * Tells a starved CPU from a heartbeat that was late through our own state: stopped, frozen,
 * throttled, or behind our own work. Pure, like the detector.
 */
#pragma once

#include "watch/detect/cpustat.h"
#include "watch/detect/snapshot.h"

/* What the supervisor knows of its own latest sleep, and of its latest search through /proc. */
struct absence {
	int64_t overslept_ns;
	int64_t continued_ns; /* when the last SIGCONT came */
	int search_cpu;
	int64_t search_end_ns;
	int64_t search_ran_ns; /* CPU time, at real-time priority */
};

/* This needs no snapshot, so no perf is woken for it. */
bool self_check_was_absent(const struct stall *stall, const struct absence *absence,
			   const struct growth *growth);

bool self_check_held_ourselves_up(const struct stall *stall, const struct snapshot *snapshot,
				  const struct growth *growth);

/* Short of proof: the stall is reported, but a perf that outranked it might only make it worse. */
bool self_check_may_be_ours(const struct snapshot *snapshot);

/* That doubt ends with a beat that is later than we can make it. */
bool self_check_has_lapsed(int64_t late_ns, int64_t threshold_ns);
