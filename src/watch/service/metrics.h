/*
 * All that is counted while watching. The session loop and the heartbeats add; an I/O thread reads.
 */
#pragma once

#include "profile/session.h"
#include "watch/service/histogram.h"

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
	_Atomic int64_t sessions[SESSION_KIND_COUNT];
	_Atomic int64_t unprofiled_stalls;
	_Atomic int64_t failures;
	_Atomic int64_t lost_samples;
	_Atomic bool trace_shed;
};

/* Its memory is never freed: the heartbeats use it until exit. */
void metrics_init(struct metrics *metrics, const cpu_set_t *cpus);

/* cpu must be one of those watched. */
struct cpu_metrics *metrics_of_cpu(const struct metrics *metrics, int cpu);

/* Replaces path, atomically, with the counts in Prometheus's text format. */
int metrics_write(const struct metrics *metrics, const char *path, struct error *error);
