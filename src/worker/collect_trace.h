/*
 * From the tracing perf's files to a capture's trace: only the time around each stall, and only the
 * tasks that appear in it.
 */
#pragma once

#include "capture/events.h"
#include "worker/perf_files.h"

/* If there are too many events, some of the CPUs are taken away. */
void collect_trace(const struct perf_files *files, cpu_set_t *cpus, struct events *trace);
