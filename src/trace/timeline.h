/*
 * Who held one CPU at each instant, and what state one thread, the subject, was in. The slices
 * follow one another without a gap, and cover all time: what the trace lacks is a hole.
 */
#pragma once

#include "profile/trace.h"
#include "sys/hashmap.h"

enum holder {
	HOLDER_HOLE,
	HOLDER_NOBODY, /* not in a timeline: tid was off its CPU, whoever had that */
	HOLDER_TASK,
	HOLDER_IRQ,
	HOLDER_SOFTIRQ,
};

enum subject_state {
	SUBJECT_ASLEEP,
	SUBJECT_RUNNING,
	SUBJECT_OVERDUE, /* its timer has expired, and the CPU has taken no interrupt since */
	SUBJECT_EXPIRED, /* it has; but on PREEMPT_RT a thread must run to do the waking */
	SUBJECT_RUNNABLE,
};

struct slice {
	int64_t start_ns;
	int64_t end_ns;
	int64_t woken_ns; /* of a runnable subject */
	uint64_t handler; /* the function that an interrupt called; or 0 */
	enum holder holder;
	enum subject_state subject;
	int tid;	/* on the CPU, even if interrupted; 0 if it was idle */
	uint32_t name;	/* of an interrupt, in timeline.names */
	int16_t prio;	/* tid's highest during this turn on the CPU */
	bool preempted; /* that turn ended with tid still runnable, and real-time */
	bool silent;	/* no interrupt came for too long: they were off, or the CPU was stolen */
};

struct timeline {
	int subject;
	int64_t silence_ns; /* longer than this without an event is silent; NEVER_NS for never */

	struct slice *slices;
	size_t count;
	size_t capacity;
	struct hashmap names;

	/* While it is built. */
	struct slice now; /* what holds from the latest event on */
	int64_t due_ns;
	int64_t last_event_ns;
	size_t turn_start; /* the first slice of this turn */
	size_t after_hole; /* the first since the subject's state was lost; or SIZE_MAX */
	uint32_t irq, softirq;
	struct hashmap preempted_softirqs; /* by tid */
};

void timeline_init(struct timeline *timeline, int subject, int64_t silence_ns);

/* The events of one CPU, in order of time. */
void timeline_add(struct timeline *timeline, const struct trace_event *event);

/* Tells of a wake-up that was due, for when the trace did not see it set. In order with the rest.
 */
void timeline_add_due(struct timeline *timeline, int64_t due_ns);

void timeline_finish(struct timeline *timeline);
void timeline_free(struct timeline *timeline);

/* The index of the slice that holds the instant. */
size_t timeline_find(const struct timeline *timeline, int64_t time_ns);

/* Whether the subject should have got on, and did not. */
static inline bool slice_is_late(const struct slice *slice)
{
	return slice->subject >= SUBJECT_OVERDUE ||
	       (slice->subject == SUBJECT_RUNNING && slice->holder >= HOLDER_IRQ);
}

static inline int64_t slice_ns(const struct slice *slice)
{
	return slice->end_ns - slice->start_ns;
}
