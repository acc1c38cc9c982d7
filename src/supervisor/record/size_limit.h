/*
 * Follows how much a session's sampler writes. perf's own limit would end a perf that must stay.
 */
#pragma once

#include "supervisor/record/recorder.h"

/* Zeroed, nothing is written yet. */
struct size_limit {
	int64_t next_look_ns;
};

/* Ends the job now, and notes that in its session, once the limit is reached. */
void size_limit_enforce(struct size_limit *limit, struct recording *recording, int64_t now_ns,
			struct wakeups *wakeups);
