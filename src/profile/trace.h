/*
 * What the kernel's tracepoints say happened on one CPU, as plain values.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TRACE_NAME_BYTES 40

/* The kernel's own scale: -1 for a deadline task, 99 less the real-time priority, 120 plus nice. */
#define PRIO_FIRST_NORMAL 100
#define PRIO_NICE_0 120
#define PRIO_UNKNOWN 999

enum trace_kind {
	TRACE_HOLE,    /* events are missing between the one before and the one after */
	TRACE_SWITCH,  /* from tid to other_tid */
	TRACE_SLEEP,   /* tid sets a timer to wake it at due_ns */
	TRACE_WAKING,  /* of other_tid */
	TRACE_ENTER,   /* the interrupt or softirq called name */
	TRACE_LEAVE,   /* the same */
	TRACE_HANDLER, /* the interrupt calls the function at address */
};

struct trace_event {
	int64_t time_ns;
	enum trace_kind kind;
	int cpu;
	int tid; /* of the thread that was on the CPU; 0 if it was idle */
	int pid; /* -1 if unknown */
	int other_tid;
	int16_t prio, other_prio;
	bool preempted; /* tid is still runnable after the switch */
	bool soft;
	union {
		int64_t due_ns;
		uint64_t address;
	};
	char name[TRACE_NAME_BYTES]; /* at a switch, tid's */
};
