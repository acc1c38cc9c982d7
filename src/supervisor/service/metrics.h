/*
 * All that is counted while watching. The session loop and the heartbeats add; an I/O thread reads.
 */
#pragma once

#include "profile/blind.h"
#include "profile/session.h"
#include "supervisor/service/histogram.h"

struct cpu_metrics {
	int cpu;
	struct histogram lateness;
	_Atomic int64_t stalls[CAUSE_COUNT];
	_Atomic int64_t share_ns[SHARE_KIND_COUNT];
	_Atomic int64_t starved_ns;
	_Atomic bool starved;
};

struct metrics {
	struct cpu_metrics *cpus;
	size_t cpu_count;
	size_t heartbeat_count; /* the first so many have one */
	_Atomic int64_t misses[SOURCE_COUNT];
	_Atomic int64_t refused_lines;
	_Atomic int64_t sessions[SESSION_KIND_COUNT];
	_Atomic int64_t unprofiled_stalls;
	_Atomic int64_t unsampled_stalls;
	_Atomic int64_t failures;
	_Atomic int64_t lost_samples;
	_Atomic int64_t blind_ns[BLIND_REASON_COUNT];
	_Atomic bool trace_shed;
	int cycles_fd; /* of the table of cycle_table.h; 0 if no thread is watched */
};

/*
 * Its memory is shared with the heartbeats, and never freed. all includes the CPUs that have one.
 */
void metrics_init(struct metrics *metrics, const cpu_set_t *heartbeats, const cpu_set_t *all);

/* cpu must be one of those watched. */
struct cpu_metrics *metrics_of_cpu(const struct metrics *metrics, int cpu);

/* Replaces path, atomically, with the counts in Prometheus's text format. */
int metrics_write(const struct metrics *metrics, const char *path, struct error *error);
