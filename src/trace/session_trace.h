/*
 * The scheduler trace of one session, and what else is needed to interpret it. The caller fills it
 * in, and owns all that it points to.
 */
#pragma once

#include "profile/incident.h"
#include "sys/cpus.h"
#include "trace/task_tree.h"

/* Beside an expected load, others may take this part of the CPU for ever, as the tick does. */
#define BACKGROUND_PART 16

/* So much CPU time in each period. Zeroed, there is no limit. */
struct time_limit {
	char cgroup[CGROUP_BYTES]; /* that sets it; empty for the machine's own */
	int quota_us;
	int period_us;
};

struct session_trace {
	struct trace_event *events; /* in order of time on each CPU */
	size_t count;
	const struct task_tree *tasks;
	int supervisor;	      /* its pid; it and its descendants are poor-perf itself */
	int64_t threshold_ns; /* of a normal heartbeat */
	int64_t miss_threshold_ns;
	int64_t beat_period_ns;
	int64_t silence_ns; /* longer than this without an event is silent; NEVER_NS for never */

	const char *const *expected; /* the patterns of --expect, ending with NULL; or NULL */

	/* With --expect, the trace is searched for stalls that pass the threshold in this time. */
	int64_t search_from_ns;
	int64_t search_until_ns; /* 0 for no search */
	size_t most_incidents;

	cpu_set_t cpus; /* that were traced */
	bool has_other_cpus;
	bool has_all_wakings; /* on the traced CPUs, and not only the heartbeats' */

	/* The kernel's function at that address; "" if it is not known. */
	const char *(*function_at)(void *context, uint64_t address);

	/* The thread's cgroup; "" if it is not known. */
	const char *(*cgroup_of)(void *context, int tid);

	/* The nearest quota from the cgroup up that was ever spent; NULL if that is not known. */
	const struct time_limit *(*quota_of)(void *context, struct text cgroup);
	void *context;
};
