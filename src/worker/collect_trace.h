/*
 * From the tracing perf's files to a capture's trace: only the time around each stall, and only the
 * tasks that appear in it.
 */
#pragma once

#include "capture/capture.h"
#include "worker/perf_files.h"

/* If there are too many events, some of the traced CPUs are taken away. */
void collect_trace(const struct perf_files *files, struct capture *capture);
