/*
 * From the tracing perf's files to a capture's trace: only the time around each stall, and only the
 * tasks that appear in it.
 */
#pragma once

#include "capture/events.h"
#include "supervisor/jobs/handoff.h"

void collect_trace(const struct assignment *assignment, const cpu_set_t *cpus,
		   struct events *trace);
