/*
 * From the trace of a session's CPUs to the breakdown of each of its heartbeats' stalls.
 */
#pragma once

#include "profile/session.h"
#include "trace/task_tree.h"

struct session_trace {
	const struct trace_event *events; /* in order of time on each CPU */
	size_t count;
	const struct task_tree *tasks;
	int supervisor;
	int64_t threshold_ns;
	int64_t beat_period_ns;
	int64_t silence_ns; /* as for a timeline */

	/* With expected tasks, the stalls are those that pass the threshold between these times. */
	const char *const *expected;
	int64_t search_from_ns;
	int64_t search_until_ns;
	size_t most_incidents;

	/* For misses and lanes. */
	cpu_set_t cpus; /* that were traced */
	bool has_other_cpus;
	bool has_all_wakings; /* on those CPUs, and not only the heartbeats' */

	/* Whether the kernel function at handler gives that thread a new quota or budget. */
	bool (*ends_throttling)(void *context, int tid, bool realtime, uint64_t handler);
	void *context;
};

/*
 * Stalls that turn out to be parts of one are merged. The rest of the incidents keep their order on
 * each CPU.
 */
void breakdowns_add(const struct session_trace *trace, struct session *session);

/* The thread that is the CPU's heartbeat; or -1. */
int breakdowns_heartbeat(const struct session_trace *trace, int cpu);
