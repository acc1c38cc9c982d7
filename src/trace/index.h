/*
 * The one model of the scheduler that every breakdown is made from: what each thread was doing at
 * any time, who held each CPU, and the events of all CPUs in order.
 */
#pragma once

#include "trace/session_trace.h"
#include "trace/thread_states.h"
#include "trace/timeline.h"

struct intervals {
	struct thread_interval *intervals; /* in order; what lies between them is unknown */
	size_t count;
	size_t capacity;
};

struct trace_index {
	const struct session_trace *trace;
	const struct trace_event **events; /* in order of time over all CPUs */
	size_t count;
	struct hashmap threads;	  /* by tid: struct intervals */
	struct hashmap timelines; /* by CPU; each is built when it is first asked for */
};

/*
 * The index points into the trace's events, and changes them a little: a hole without a time gets
 * that of the next event on its CPU, names are terminated, and softirqs say who raised them.
 */
void trace_index_init(struct trace_index *index, const struct session_trace *trace);
void trace_index_free(struct trace_index *index);

/* Puts the events through states, whose last intervals are then visited as open. */
void trace_index_replay(const struct trace_index *index, struct thread_states *states);

/* The thread's intervals that end after that time. Being interrupted is part of running. */
struct intervals trace_index_of_thread(const struct trace_index *index, int tid, int64_t after_ns);

/* The slices last as long as the index. */
struct timeline trace_index_of_cpu(struct trace_index *index, int cpu);

/* For how long the thread ran in that time: on that CPU, or with -1 on any. */
int64_t trace_index_ran_ns(const struct trace_index *index, int tid, struct time_range time,
			   int cpu);

/* Whether the trace has all that any CPU of the machine did in that time. */
bool trace_index_is_whole(struct trace_index *index, struct time_range time);

/* The threads are numbered from 0 to threads.count. */
static inline int trace_index_tid(const struct trace_index *index, size_t number)
{
	int tid;

	memcpy(&tid, hashmap_key(&index->threads, number).bytes, sizeof(tid));
	return tid;
}

/* The position in index->events of the first event at that time or later. */
size_t trace_index_find_event(const struct trace_index *index, int64_t time_ns);

/* The thread that is the CPU's normal heartbeat; or -1. */
int trace_index_heartbeat(const struct trace_index *index, int cpu);
