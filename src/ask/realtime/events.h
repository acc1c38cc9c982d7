/*
 * What a program's threads did, as perf records it while it follows them.
 */
#pragma once

#include "perf/probe.h"
#include "perf/record_spec.h"
#include "profile/sample.h"

#define PROBED_FUNCTIONS 5

enum thread_event_kind {
	EVENT_CALL, /* number, with arguments */
	EVENT_RETURN,
	EVENT_FAULT,
	EVENT_FAULT_END,  /* number is 1 for a major one */
	EVENT_SIGNAL,	  /* number */
	EVENT_PROBE,	  /* number, an index of probed_functions */
	EVENT_TIMER,	  /* it sets one for due_ns */
	EVENT_SLEEP,	  /* it leaves its CPU, with prio */
	EVENT_PREEMPTION, /* likewise, for other */
	EVENT_RESUME,
	EVENT_WAKING, /* by other, which may only have been interrupted */
	EVENT_FORK,   /* number is 1 for a thread */
	EVENT_EXIT,
};

struct thread_event {
	int64_t time_ns;
	int tid, pid; /* pid is 0 in a waking */
	int cpu;
	enum thread_event_kind kind;
	int number;
	int16_t prio;
	bool in_irq, in_softirq;
	uint64_t place; /* 0 if it has no stack */
	union {
		uint32_t arguments[4]; /* their low halves */
		int64_t due_ns;
		struct {
			int other;
			char other_name[KERNEL_COMM_BYTES + 1];
			char name[KERNEL_COMM_BYTES + 1];
		};
	};
};

struct thread_events {
	struct thread_event *all; /* by thread, and then by time */
	size_t count, capacity;
	int64_t lost;
};

extern const char *const probed_functions[PROBED_FUNCTIONS];

/* Adds the events. Those of the probes that are not prepared are left out. */
void thread_events_plan(struct record_spec *spec, const struct probe probes[PROBED_FUNCTIONS]);

/* The caller frees events->all, also after a failure. */
int thread_events_read(const char *path, const struct probe probes[PROBED_FUNCTIONS],
		       struct thread_events *events, struct error *error);
