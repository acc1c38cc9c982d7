/*
 * Finds the misses of the watched threads in the tracing perf's records. So nothing runs on their
 * CPUs, and nothing reads their processes' memory. Zeroed, it ignores all that it is given.
 */
#pragma once

#include "perf/data/trace_file.h"
#include "scan/own_time.h"
#include "scan/subjects.h"
#include "supervisor/record/scan_messages.h"
#include "trace/detail.h"

/* It lasts until exit, and must not move. */
struct thread_misses {
	void (*report)(const struct thread_miss *miss);
	struct time_range *unseen; /* by enum blind_reason */
	struct subjects subjects;
	struct tracepoints tracepoints;

	/* Both wait for another CPU's earlier ones. */
	struct trace_events waiting;
	struct fork *forks;
	size_t fork_count;
	size_t fork_capacity;

	int64_t visited_ns;
	struct detail_filter filter;
	struct thread_states states;
	struct delays delays;
	struct own_time own;
};

/* The caller has set the first two. */
int thread_misses_init(struct thread_misses *misses, const char *const *patterns,
		       const struct scan_order *order, struct error *error);

/* A record of the tracker, and one of the tracer. */
void thread_misses_add_task(struct thread_misses *misses, const struct record *record);
void thread_misses_add_event(struct thread_misses *misses, const struct record *record);

/* The events from now on are of another perf. */
void thread_misses_set_detail(struct thread_misses *misses, const struct trace_detail *detail);

/* All events until then have been added. Reports the misses among them that are certain. */
void thread_misses_advance(struct thread_misses *misses, int64_t until_ns);

/* The same, and the rest. From then on it ignores all that it is given. */
void thread_misses_finish(struct thread_misses *misses, int64_t until_ns);

struct thread_places thread_misses_places(struct thread_misses *misses);
