/*
 * Reads the files of the tracing perf, and the task records of any perf, without perf script.
 */
#pragma once

#include "perf/data/datafile.h"
#include "perf/data/tracepoints.h"
#include "profile/sample.h"
#include "sys/cpus.h"

/* About 180 MiB of them. What comes later is left out, and so is a hole. */
#define TRACE_MOST_EVENTS ((size_t)2 << 20)

/* An event with a stack costs as much as so many without. */
#define TRACE_STACK_COST 4

/* The caller sets the first four, and frees events. */
struct trace_events {
	cpu_set_t cpus;
	int64_t from_ns;
	int64_t until_ns;
	bool streamed; /* each file goes on where the one before ends */

	struct trace_event *events;
	size_t count;
	size_t capacity;
};

/*
 * Adds the events of the next file, in order of time on each CPU. Unless they are streamed, each
 * CPU's start with a hole: a ring may have wrapped, and perf pauses it between files.
 */
int trace_file_read(const char *path, struct trace_events *trace, struct error *error);

/* False for a record that tells nothing of use. */
bool trace_file_decode(const struct tracepoints *tracepoints, const struct record *record,
		       struct trace_event *event);

/* Gives the sink the file's forks and names, up to that time. */
int trace_file_read_tasks(const char *path, int64_t until_ns, const struct sink *sink,
			  struct error *error);

/* The events a second, during the file's last one, of the CPU that had most; -1 if unknown. */
int64_t trace_file_busiest_rate(const char *path, int64_t end_ns, int *cpu);
