/*
 * The part of accounting that is particular to misses: what the kernel's limits were, the names in
 * the trace's stacks, and which misses to keep.
 */
#pragma once

#include "supervisor/record/job.h"
#include "supervisor/settings.h"
#include "trace/breakdowns.h"

/* Returns how many of the misses were late lines that name no thread. kallsyms is the caller's. */
int explain_misses(const struct settings *settings, struct job *job, struct session_trace *trace,
		   struct buffer *kallsyms);

/* Gives a thread that was throttled the limit, and the cgroup that sets it. */
void explain_limit(struct verdict *throttled);
