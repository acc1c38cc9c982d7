/*
 * Turns a tracepoint's raw payload into a struct trace_event, by the formats that perf keeps in the
 * file. Unlike perf script's text, a payload cannot be confused by a task's name.
 */
#pragma once

#include "profile/trace.h"
#include "sys/kallsyms.h"

/* The bits of common_flags that mean a hard interrupt or a softirq. */
#define TRACEPOINT_IN_INTERRUPT 0x18

enum { KERNEL_GET_SIGNAL, KERNEL_HRTIMER_WAKEUP, KERNEL_FUNCTIONS };

/* Zeroed, it knows none. */
struct tracepoints {
	struct hashmap by_id;
	struct kernel_function functions[KERNEL_FUNCTIONS];
};

/* For a trace of the running kernel: finds the functions that give some events a meaning. */
void tracepoints_learn_kernel(struct tracepoints *tracepoints);

/* Learns each format that lies anywhere in the bytes. */
void tracepoints_learn(struct tracepoints *tracepoints, struct text bytes);

bool tracepoints_have(const struct tracepoints *tracepoints, enum trace_kind kind);

/* Sets all but the time, the CPU and the pid. False for a payload that tells nothing of use. */
bool tracepoints_decode(const struct tracepoints *tracepoints, struct text payload,
			struct trace_event *event);

void tracepoints_free(struct tracepoints *tracepoints);
