/*
 * Who held one CPU at each instant. The slices follow one another without a gap, and cover all
 * time: what the trace lacks is a hole.
 */
#pragma once

#include <sys/param.h>

#include "profile/trace.h"
#include "sys/sorted.h"

enum holder {
	HOLDER_HOLE,
	HOLDER_NOBODY, /* only in a walk: tid was off its CPU, and no other task is to blame */
	HOLDER_TASK,
	HOLDER_IRQ,
	HOLDER_SOFTIRQ,
};

struct slice {
	int64_t start_ns;
	int64_t end_ns;
	uint64_t handler; /* the function that an interrupt called; or 0 */
	const char *name; /* of an interrupt; it points into an event */
	enum holder holder;
	int tid; /* on the CPU, even if interrupted; 0 if it was idle */
	int16_t cpu;
	int16_t prio;	/* tid's highest during this turn on the CPU */
	bool preempted; /* that turn ended with tid still runnable, and real-time */
	bool raised;	/* it is a softirq that tid has raised itself */
	bool asked;	/* it began as another CPU asked this one to switch */
	bool silent;	/* no interrupt came for too long: they were off, or the CPU was stolen */
};

struct timeline {
	struct slice *slices;
	size_t count;
};

/* The events are in order of time, and those of other CPUs are skipped. Free the slices. */
struct timeline timeline_build(const struct trace_event *const *events, size_t count, int cpu,
			       int64_t silence_ns);

/* The index of the slice that holds the instant. */
static inline size_t timeline_find(struct timeline timeline, int64_t time_ns)
{
	return sorted_count_up_to(timeline.slices + 1, timeline.count - 1, sizeof(struct slice),
				  (uint64_t)MAX(time_ns, 0));
}

static inline int64_t slice_ns(const struct slice *slice)
{
	return slice->end_ns - slice->start_ns;
}
