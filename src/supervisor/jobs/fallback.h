/*
 * The worker for a job that the converter cannot do: it cannot start, for want of memory or of its
 * libraries, or it dies on that job every time. A fork of the supervisor writes the session from
 * the snapshot, and keeps perf's files as they are.
 */
#pragma once

#include "supervisor/jobs/handoff.h"

struct fallback {
	struct assignment *assignment; /* its job's failure says why this is needed */
	struct outcome *outcome;
};

/* Runs in the child, on a struct fallback. Returns its exit status. */
int fallback_main(void *fallback);
