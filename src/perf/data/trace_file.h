/*
 * Reads the files of the tracing perf, and the task records of any perf, without perf script.
 *
 * The trace needs no symbols, and in its binary fields a task's name cannot be taken for another
 * field. Reading it directly also saves printing and parsing up to two million events, and a
 * process for each window that is screened.
 */
#pragma once

#include "perf/data/datafile.h"
#include "perf/data/tracepoints.h"
#include "profile/sample.h"
#include "sys/cpus.h"

/* The caller sets the first five, and frees events. */
struct trace_events {
	cpu_set_t cpus;
	const struct time_range *ranges; /* in order, and apart */
	size_t range_count;
	size_t most; /* reading stops at so many events */
	bool is_of_this_kernel;

	struct trace_event *events;
	size_t count;
	size_t capacity;
	bool has_nmis; /* long ones were traced */
};

/* Replaces the events with the file's, in order of time. A hole stands for those left out. */
int trace_file_read(const char *path, struct trace_events *trace, struct error *error);

/* Where a sample's program is, as in struct trace_event. Never 0, even for a kernel thread. */
uint64_t trace_file_place(const struct record *record);

/* False for a record that tells nothing of use. */
bool trace_file_decode(const struct tracepoints *tracepoints, const struct record *record,
		       struct trace_event *event);

/* False unless it tells of a fork or of a new name, which then lies in the record. */
bool trace_file_decode_task(const struct record *record, struct task_event *event);

/* Gives the sink the file's forks and names in order of time, up to that time. */
int trace_file_read_tasks(const char *path, int64_t until_ns, const struct sink *sink,
			  struct error *error);
