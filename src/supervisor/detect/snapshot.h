/*
 * Who is runnable on a CPU at this moment, from /proc, in bounded time. It names a suspect when
 * perf is refused or comes too late, and it tells the scheduling policy, which samples do not.
 */
#pragma once

#include "profile/incident.h"
#include "sys/cpus.h"

#define SNAPSHOT_SUSPECTS 32

struct snapshot {
	int cpu;
	struct suspect suspects[SNAPSHOT_SUSPECTS]; /* real-time ones first */
	size_t count;
	int runnable; /* not counting ours; negative if /proc cannot be read */
	bool partial; /* the time ran out, or a thread's file blocked */
	bool heartbeat_waiting;
	bool ours_running; /* a perf of ours, or the worker */
};

/* The search itself can make a heartbeat late. */
struct search_cost {
	int cpu;
	int64_t end_ns;
	int64_t ran_ns; /* its CPU time */
};

/* One snapshot for each of the CPUs, to be freed. worker, whose children are ours too, may be 0. */
struct snapshot *snapshot_take(const cpu_set_t *cpus, int worker, struct search_cost *cost);

/* NULL if none of them is of that CPU. */
struct snapshot *snapshot_of(struct snapshot *snapshots, size_t count, int cpu);

bool snapshot_has_realtime(const struct snapshot *snapshot);

/* Fills in what /proc says now of each one's pid and tid. The tid of one that is gone becomes 0. */
void snapshot_look_up(struct suspect *suspects, size_t count);

enum hog_state { HOG_RUNNABLE, HOG_RESTING, HOG_GONE, HOG_UNSEEN /* the read blocked */ };

/* What has become of a real-time thread that was on cpu. One that is now normal is gone. */
enum hog_state snapshot_hog_state(int pid, int tid, int cpu);
