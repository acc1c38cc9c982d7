/*
 * What sort of task or interrupt held the CPU in a slice of its timeline, and under what name.
 */
#pragma once

#include "profile/incident.h"
#include "trace/session_trace.h"
#include "trace/timeline.h"

/* The groups that compete for the blame. */
enum holder_class {
	CLASS_NONE, /* an idle CPU, or a time for which no other task is to blame */
	CLASS_HOLE,
	CLASS_EXPECTED,
	CLASS_REALTIME,
	CLASS_NORMAL,
	CLASS_INTERRUPTS,
	CLASS_SELF,
	CLASS_COUNT,
};

enum holder_class holder_class_of(const struct session_trace *trace, const struct slice *slice);

/* Whether the thread does an interrupt's work, and of which kind. */
bool holder_is_interrupt_thread(const struct session_trace *trace, int tid, enum share_kind *kind);

/* The slice as a profile keeps it. */
struct span holder_span(const struct session_trace *trace, const struct slice *slice);

/* The priority of a thread in the snapshot, on the trace's scale. */
int16_t suspect_prio(const struct suspect *task);
