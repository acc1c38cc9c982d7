/*
 * A trace of several CPUs, arranged for questions: what a thread was doing at some time, who held
 * a CPU, and what happened anywhere.
 */
#pragma once

#include "trace/breakdowns.h"
#include "trace/holders.h"
#include "trace/thread_states.h"

struct intervals {
	struct thread_interval *intervals; /* in order; what lies between them is unknown */
	size_t count;
	size_t capacity;
};

struct trace_index {
	const struct session_trace *trace;
	struct trace_event *events; /* in order of time over all CPUs */
	size_t count;
	struct hashmap threads; /* by tid: struct intervals */
	struct hashmap cpus;	/* by CPU: those that have been asked about */
};

void trace_index_init(struct trace_index *history, const struct session_trace *trace);
void trace_index_free(struct trace_index *history);

/* Puts the events through states, whose last intervals are then visited as open. */
void trace_index_replay(const struct trace_index *history, struct thread_states *states);

/* The thread's intervals that end after that time. Being interrupted is part of running. */
struct intervals trace_index_of_thread(const struct trace_index *history, int tid,
				       int64_t after_ns);

/* Its timeline has no subject. It lasts as long as the history. */
const struct cpu_trace *trace_index_of_cpu(struct trace_index *history, int cpu);

/* The index of the first event at that time or later. */
size_t trace_index_find_event(const struct trace_index *history, int64_t time_ns);
