/*
 * Turns a trigger into an incident, by looking at the machine: who is runnable on the CPU, where
 * its time went, and whether the delay was our own. It reads /proc, so it runs in the session loop.
 */
#pragma once

#include "supervisor/detect/link.h"
#include "supervisor/detect/self_check.h"

struct inspector {
	struct cpustat cpustat;
	struct snapshot *snapshots; /* of the latest search */
	size_t snapshot_count;
	struct absence absence; /* its continued_ns is kept up by the loop */
};

/* It lasts until exit. */
void inspector_init(struct inspector *inspector, const cpu_set_t *cpus);

/* Whether the heartbeat was late only because we were stopped, frozen or searching. Quick. */
bool inspector_was_absent(struct inspector *inspector, const struct notice *trigger);

/* One pass over /proc for all of the CPUs. worker is as for snapshot_take(). */
void inspector_search(struct inspector *inspector, const cpu_set_t *cpus, int worker);

/* The stall as far as the trigger tells. */
struct stall inspector_stall(const struct trigger *trigger);

/* The incident of a delay that was our own. It is already judged. */
struct incident inspector_own_delay(const struct trigger *trigger);

/*
 * The incident of a trigger on a CPU that has just been searched; it may still be our own delay.
 * may_be_ours is set if that is likely but not proven.
 */
struct incident inspector_incident(struct inspector *inspector, const struct trigger *trigger,
				   bool *may_be_ours);
