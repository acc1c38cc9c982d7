/*
 * Follows the tracing perf's file while perf writes it, and on into the files that replace it.
 */
#pragma once

#include <sys/types.h>

#include "perf/data/trace_file.h"

/* The caller sets visit and context, and teaches tracepoints their formats. It lasts until exit. */
struct trace_tail {
	void (*visit)(void *context, const struct trace_event *event);
	void *context;
	struct tracepoints tracepoints;
	int64_t visited_ns; /* all events until then have been visited */

	struct datafile layout; /* of perf's first file; the later ones have no header as yet */
	int fd;
	bool is_open;
	off_t offset;
	struct buffer bytes;
	struct trace_events waiting; /* for another CPU's earlier events */
	int64_t newest_ns;
	int64_t round_end_ns;
	int64_t complete_ns;
};

/* Visits what has been written since the last call, in order of time over all CPUs. */
void trace_tail_read(struct trace_tail *tail, const char *path);
