/*
 * A trace of several CPUs, arranged for questions: what a thread was doing at some time, who held
 * a CPU, and what happened anywhere.
 */
#pragma once

#include "analysis/breakdowns.h"
#include "analysis/holders.h"
#include "analysis/thread_states.h"

struct intervals {
	struct thread_interval *intervals; /* in order; what lies between them is unknown */
	size_t count;
	size_t capacity;
};

struct history {
	const struct session_trace *trace;
	struct trace_event *events; /* in order of time over all CPUs */
	size_t count;
	struct hashmap threads; /* by tid: struct intervals */
	struct hashmap cpus;	/* by CPU: those that have been asked about */
};

void history_init(struct history *history, const struct session_trace *trace);
void history_free(struct history *history);

/* Puts the events through states, whose last intervals are then visited as open. */
void history_replay(const struct history *history, struct thread_states *states);

/* The thread's intervals that end after that time. Being interrupted is part of running. */
struct intervals history_of_thread(const struct history *history, int tid, int64_t after_ns);

/* Its timeline has no subject. It lasts as long as the history. */
const struct cpu_trace *history_of_cpu(struct history *history, int cpu);

/* The index of the first event at that time or later. */
size_t history_find_event(const struct history *history, int64_t time_ns);
