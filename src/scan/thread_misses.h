/*
 * --thread: finds the delays of the watched threads in the tracing perf's records. So nothing runs
 * on their CPUs, and nothing reads their processes' memory. Zeroed, it ignores all that it is
 * given.
 */
#pragma once

#include "perf/data/trace_file.h"
#include "scan/own_time.h"
#include "supervisor/record/scan_messages.h"
#include "trace/delays.h"
#include "trace/detail.h"

/* It lasts until exit, and must not move. */
struct thread_misses {
	void (*report)(const struct thread_miss *miss);
	struct watched_threads threads;
	struct tracepoints tracepoints;
	struct trace_events waiting; /* for another CPU's earlier events */
	int64_t visited_ns;
	struct detail_filter filter;
	struct thread_states states;
	struct delays delays;
	struct own_time own;
};

void thread_misses_init(struct thread_misses *misses, const char *const *patterns,
			const struct scan_order *order, int supervisor,
			void (*report)(const struct thread_miss *miss));

/* A record of the tracker, and one of the tracer. */
void thread_misses_add_task(struct thread_misses *misses, const struct record *record);
void thread_misses_add_event(struct thread_misses *misses, const struct record *record);

/* The events from now on are of another perf. */
void thread_misses_set_detail(struct thread_misses *misses, const struct trace_detail *detail);

/* All events until then have been added. Reports the misses among them. */
void thread_misses_advance(struct thread_misses *misses, int64_t until_ns);

struct thread_places thread_misses_places(struct thread_misses *misses);
