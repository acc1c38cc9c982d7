/*
 * The rules that decide an incident's cause: from its breakdown if enough was traced, and otherwise
 * from its samples, its snapshot and the CPU's load.
 *
 * In a breakdown, the heartbeat's own time, untraced time, an expected task's time and poor-perf's
 * work after the trigger count for no cause. From samples, the first rule in classify() that fits
 * wins.
 */
#pragma once

#include "profile/incident.h"

/* What the samples inside the stall showed, beyond what the verdict holds. */
struct sample_counts {
	int64_t in_interrupts;
	int64_t in_realtime; /* in a thread that the snapshot lists as real-time */
	int64_t in_normal;   /* in a thread that the snapshot lists as normal */
	int64_t idle;	     /* besides the verdict's samples */
	int64_t due;	     /* for a CPU that is busy throughout; 0 if unknown */
};

/* Gives the verdict of the share that is to blame. False if too little of the stall was traced. */
bool cause_decide_by_breakdown(struct incident *incident);

/*
 * If there were samples, the verdict must already hold their number and the busiest task, which
 * gets its policy here. Otherwise the culprit is taken from the snapshot.
 */
void cause_decide(struct incident *incident, const struct sample_counts *counts);

/* Whether a normal task gets more of a CPU than its neighbours do. */
bool cause_task_is_heavy(const struct suspect *task);
