/*
 * The stalls that are going on, as the session loop knows them: which CPUs are starved, for how
 * long, and whether the hog that began each stall is still there.
 */
#pragma once

#include "supervisor/detect/link.h"
#include "supervisor/service/metrics.h"
#include "sys/wakeups.h"

struct stalls {
	struct metrics *metrics;
	struct link *link;
	int64_t threshold_ns;
	struct open_stall *open; /* for each CPU of the metrics */
	bool counts;		 /* false where a late heartbeat need not be a stall */
	cpu_set_t starved;
	cpu_set_t taken; /* starved, and surely not by us */
};

/* It lasts until exit. */
void stalls_init(struct stalls *stalls, struct metrics *metrics, struct link *link,
		 int64_t threshold_ns);

/* For each new incident. If it was our own delay, the monitor is told to drop the stall. */
void stalls_begin(struct stalls *stalls, struct incident *incident, bool may_be_ours);

/* The stall that has just begun will not be in the output. */
void stalls_leave_out(struct stalls *stalls, int cpu);

/* Takes in a NOTICE_STALL. Returns the stall as now known, or NULL if it is not in the output. */
const struct stall *stalls_follow(struct stalls *stalls, const struct notice *notice);

/* Looks at the hog of each stall, tells the monitor, and plans when to read its notices again. */
void stalls_poll(struct stalls *stalls, struct wakeups *wakeups);
