/*
 * Whose time a slice of the timeline is, from the point of view of the subject.
 */
#pragma once

#include "profile/incident.h"
#include "trace/task_tree.h"
#include "trace/timeline.h"

/* What is known of one CPU. It borrows all of it. */
struct cpu_trace {
	int cpu;
	const struct timeline *timeline;
	const struct task_tree *tasks;
	int supervisor;		     /* it and its descendants are ours */
	const char *const *expected; /* patterns of names, ending with NULL; or NULL */
};

/* The groups that compete for the blame. */
enum holder_class {
	CLASS_NONE, /* the subject itself, or an idle CPU */
	CLASS_HOLE,
	CLASS_EXPECTED,
	CLASS_REALTIME,
	CLASS_NORMAL,
	CLASS_INTERRUPTS,
	CLASS_SELF,
	CLASS_COUNT,
};

/* Who was on the CPU, whatever the subject's state. */
enum holder_class holder_class_of(const struct cpu_trace *trace, const struct slice *slice);

/* Whether the slice is a thread's that does an interrupt's work, and of which kind. */
bool holder_is_interrupt_thread(const struct cpu_trace *trace, const struct slice *slice,
				enum share_kind *kind);

/* The slice as a profile keeps it. */
struct span holder_span(const struct cpu_trace *trace, const struct slice *slice);
