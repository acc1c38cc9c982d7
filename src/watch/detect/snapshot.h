/*
 * Who is runnable on a CPU at this moment, from /proc, in bounded time. It names a suspect when
 * perf is refused or comes too late, and it tells the scheduling policy, which samples do not.
 */
#pragma once

#include "profile/incident.h"

#define SNAPSHOT_SUSPECTS 32

struct snapshot {
	int cpu;
	struct suspect suspects[SNAPSHOT_SUSPECTS]; /* real-time ones first */
	size_t count;
	int runnable; /* not counting ours; negative if /proc cannot be read */
	bool partial; /* the time ran out */
	bool heartbeat_waiting;
	bool ours_running; /* a perf of ours, or the worker */
};

/* Fills in snapshots that are zeroed but for cpu. worker, whose children are ours too, may be 0. */
void snapshot_take(struct snapshot *snapshots, size_t count, int worker);

/* Fills in what /proc says now of the thread with suspect's pid and tid. False if it is gone. */
bool snapshot_look_up(struct suspect *suspect);

bool snapshot_has_realtime(const struct snapshot *snapshot);

enum hog_state { HOG_RUNNABLE, HOG_RESTING, HOG_GONE };

/* What has become of a real-time thread that was on cpu. One that is now normal is gone. */
enum hog_state snapshot_hog_state(int pid, int tid, int cpu);
