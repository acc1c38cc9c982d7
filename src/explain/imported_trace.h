/*
 * Another tool's trace of the scheduler, as its reader leaves it. Zeroed, it is empty.
 */
#pragma once

#include "capture/capture.h"
#include "explain/stack_store.h"

/* With their index, about 2 GiB. */
#define IMPORT_MOST_EVENTS ((size_t)8 << 20)

struct imported_trace {
	const char *name;
	struct capture capture; /* only its trace and its machine's functions are filled in */
	struct stack_store stacks;
	char host[65];
	bool is_timerlat; /* it has only the times in which that tracer's threads were due */

	/* Once it has been completed. */
	struct time_range time;
	struct time_range *losses; /* in order, and apart */
	size_t loss_count, loss_capacity;
	size_t missing_switches;
	bool has_switches, has_wakeups, has_migrations, has_interrupts, has_timers;
};

/* Events may come in any order. Of two with one time, the first stays the first. */
int imported_trace_add(struct imported_trace *trace, const struct trace_event *event,
		       struct error *error);

/*
 * Any event in an interrupt is a sample of the thread on the CPU, if it has a stack. Makes that of
 * one that tells nothing else. False if it is not even that.
 */
bool imported_trace_keep_stack(struct trace_event *event);

/* Names a thread that has no name yet. */
void imported_trace_name(struct imported_trace *trace, int tid, struct text name);

/* Puts the events in order, and makes of them what our own recording would have had. */
void imported_trace_complete(struct imported_trace *trace);

void imported_trace_free(struct imported_trace *trace);
