/*
 * The traffic of each network namespace that has a process, from that process's /proc/PID/net.
 * Nothing is held open, so a namespace can end while it is watched.
 */
#pragma once

#include "perf/scope.h"
#include "stat/tally.h"
#include "sys/processes.h"

/* The caller sets the first. */
struct net_counters {
	const struct scope *scope;
	struct processes processes;
	struct hashmap readings; /* the latest, by namespace and device */
	size_t refused;		 /* processes whose namespace we may not see */
	bool warned_of_stacking;
};

/* Adds to the tally what each namespace has counted since the last call, unless it is new. */
int net_counters_read(struct net_counters *counters, struct tally *tally, struct error *error);

void net_counters_free(struct net_counters *counters);
