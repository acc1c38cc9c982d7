/*
 * Whether a cgroup's quota was spent, and by whom, from the time that its threads ran.
 */
#pragma once

#include "trace/index.h"

struct spending {
	const struct time_limit *limit; /* of those above the thread, the most spent; or NULL */
	double part;			/* of the quota */
	int spender;			/* the thread that ran longest; or 0 */
	struct time_range time;		/* in which they ran */
};

/* Before the quota was renewed, for a thread that had waited since from_ns. */
struct spending quotas_find_spending(const struct trace_index *index, int tid, int64_t from_ns,
				     int64_t renewed_ns);
