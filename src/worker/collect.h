/*
 * Begins a job's capture, before anything is judged: the triggers, the trace of their windows, and
 * what this machine can tell, and only now, of the threads in it.
 */
#pragma once

#include "capture/capture.h"
#include "worker/perf_files.h"

/* The capture borrows the assignment's session and strings, so it is never freed. */
void collect_capture(const struct perf_files *files, struct capture *capture);
