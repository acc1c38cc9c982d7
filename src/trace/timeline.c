#include "trace/timeline.h"

#include <stdlib.h>

#include "sys/clock.h"
#include "sys/memory.h"

#define NONE HASHMAP_ABSENT

static void begin_hole(struct timeline *timeline)
{
	timeline->now.holder = HOLDER_HOLE;
	timeline->now.tid = -1;
	timeline->now.prio = PRIO_UNKNOWN;
	timeline->irq = timeline->softirq = NONE;
	if (timeline->now.subject == SUBJECT_RUNNING)
		timeline->now.subject = SUBJECT_ASLEEP;
	hashmap_free(&timeline->preempted_softirqs);
}

void timeline_init(struct timeline *timeline, int subject, int64_t silence_ns)
{
	*timeline = (struct timeline){ subject, silence_ns, .due_ns = NEVER_NS,
				       .preempted_softirqs = HASHMAP_OF(uint32_t) };
	begin_hole(timeline);
}

static void push(struct timeline *timeline, int64_t end_ns)
{
	if (end_ns <= timeline->now.start_ns)
		return;
	timeline->now.end_ns = end_ns;
	*MEMORY_PUSH(timeline->slices, timeline->count, timeline->capacity) = timeline->now;
	timeline->now.start_ns = end_ns;
}

/* Ends the current slice, in two parts if the subject's timer expired during it. */
static void advance(struct timeline *timeline, int64_t time_ns)
{
	struct slice *now = &timeline->now;

	now->silent = now->holder != HOLDER_HOLE &&
		      time_ns - timeline->last_event_ns > timeline->silence_ns;
	if (timeline->due_ns <= time_ns && now->subject == SUBJECT_ASLEEP) {
		push(timeline, timeline->due_ns);
		now->subject = SUBJECT_OVERDUE;
	}
	push(timeline, time_ns);
	timeline->last_event_ns = time_ns;
}

/* A thread can change its priority while it runs, and the next switch is the first to tell. */
static void end_turn(struct timeline *timeline, const struct trace_event *event)
{
	int16_t prio = (int16_t)MIN(timeline->now.prio, event->prio);

	for (size_t i = timeline->turn_start; i < timeline->count; i++) {
		timeline->slices[i].prio = prio;
		timeline->slices[i].preempted = event->preempted && event->prio < PRIO_FIRST_NORMAL;
	}
	timeline->turn_start = timeline->count;
}

/* It runs, and was not seen to wake. So it was runnable ever since the trace came back. */
static void assume_runnable(struct timeline *timeline)
{
	for (size_t i = timeline->after_hole; i < timeline->count; i++) {
		timeline->slices[i].subject = SUBJECT_RUNNABLE;
		timeline->slices[i].woken_ns = timeline->slices[timeline->after_hole].start_ns;
	}
}

static void take_switch(struct timeline *timeline, const struct trace_event *event)
{
	struct hashmap *softirqs = &timeline->preempted_softirqs;
	struct slice *now = &timeline->now;
	uint32_t next = hashmap_find(softirqs, HASHMAP_KEY(event->other_tid));

	end_turn(timeline, event);
	if (event->tid == timeline->subject) {
		now->subject = event->preempted ? SUBJECT_RUNNABLE : SUBJECT_ASLEEP;
		now->woken_ns = event->time_ns;
	}
	if (event->other_tid == timeline->subject) {
		assume_runnable(timeline);
		now->subject = SUBJECT_RUNNING;
		timeline->due_ns = NEVER_NS;
	}
	now->tid = event->other_tid;
	now->prio = event->other_prio;

	/* On PREEMPT_RT a softirq can be preempted, and goes on when its thread does. */
	if (timeline->softirq != NONE || softirqs->count)
		*(uint32_t *)hashmap_entry(softirqs, HASHMAP_KEY(event->tid)) = timeline->softirq;
	timeline->softirq = next == NONE ? NONE : *(uint32_t *)hashmap_value(softirqs, next);
	timeline->irq = NONE;
}

/* A softirq that began before the trace did is known only when it ends. */
static void assume_softirq(struct timeline *timeline, uint32_t name)
{
	for (size_t i = timeline->count; i-- > timeline->turn_start;) {
		struct slice *slice = &timeline->slices[i];

		if (slice->holder == HOLDER_SOFTIRQ)
			return;
		if (slice->holder == HOLDER_TASK) {
			slice->holder = HOLDER_SOFTIRQ;
			slice->name = name;
		}
	}
}

static void take_interrupt(struct timeline *timeline, const struct trace_event *event)
{
	uint32_t *current = event->soft ? &timeline->softirq : &timeline->irq;
	uint32_t name = NONE;

	if (event->kind == TRACE_ENTER || event->soft)
		name = hashmap_add(&timeline->names, text_of(event->name));
	if (event->kind == TRACE_LEAVE && event->soft && *current == NONE)
		assume_softirq(timeline, name);
	*current = event->kind == TRACE_ENTER ? name : NONE;

	/* A softirq does not run inside a handler, whose end must then have gone unrecorded. */
	if (event->soft)
		timeline->irq = NONE;
	if (timeline->now.subject == SUBJECT_OVERDUE && event->kind == TRACE_ENTER)
		timeline->now.subject = SUBJECT_EXPIRED;
}

/* The first event after a hole says who is on the CPU. The subject may have run meanwhile. */
static void end_hole(struct timeline *timeline, const struct trace_event *event)
{
	struct slice *now = &timeline->now;

	timeline->turn_start = timeline->after_hole = timeline->count;
	now->tid = event->tid;
	if (event->tid == timeline->subject)
		now->subject = SUBJECT_RUNNING;
	else if (now->subject >= SUBJECT_OVERDUE)
		now->subject = SUBJECT_EXPIRED;
}

static void take_event(struct timeline *timeline, const struct trace_event *event)
{
	struct slice *now = &timeline->now;
	int subject = timeline->subject;

	if (event->kind == TRACE_SWITCH) {
		take_switch(timeline, event);
	} else if (event->kind == TRACE_ENTER || event->kind == TRACE_LEAVE) {
		take_interrupt(timeline, event);
	} else if (event->kind == TRACE_SLEEP && event->tid == subject && event->slack_ns > 0) {
		/* A normal thread's sleep has slack; timers that the kernel sets on its time, none.
		 */
		timeline->due_ns = event->due_ns;
	} else if (event->kind == TRACE_WAKING && event->other_tid == subject) {
		timeline->after_hole = SIZE_MAX;
		now->woken_ns = event->time_ns;
		now->subject = now->tid == subject ? SUBJECT_RUNNING : SUBJECT_RUNNABLE;
	}
	if (now->tid == subject)
		timeline->after_hole = SIZE_MAX;
}

void timeline_add(struct timeline *timeline, const struct trace_event *event)
{
	struct slice *now = &timeline->now;

	/* If another thread is on the CPU than we know of, a switch has gone missing. */
	if (event->kind == TRACE_HOLE || event->tid != now->tid)
		begin_hole(timeline);
	if (event->kind == TRACE_HOLE)
		return;
	advance(timeline, event->time_ns);
	if (now->holder == HOLDER_HOLE)
		end_hole(timeline, event);
	take_event(timeline, event);

	if (event->kind == TRACE_HANDLER)
		now->handler = event->address;
	else if (event->kind != TRACE_WAKING && event->kind != TRACE_MIGRATE)
		now->handler = 0;
	now->name = timeline->irq != NONE ? timeline->irq : timeline->softirq;
	now->holder = timeline->irq != NONE	? HOLDER_IRQ :
		      timeline->softirq != NONE ? HOLDER_SOFTIRQ :
						  HOLDER_TASK;
}

void timeline_add_due(struct timeline *timeline, int64_t due_ns)
{
	if (timeline->due_ns == NEVER_NS && timeline->now.subject == SUBJECT_ASLEEP)
		timeline->due_ns = due_ns;
}

void timeline_finish(struct timeline *timeline)
{
	begin_hole(timeline);
	advance(timeline, NEVER_NS);
}

void timeline_free(struct timeline *timeline)
{
	free(timeline->slices);
	hashmap_free(&timeline->names);
	hashmap_free(&timeline->preempted_softirqs);
}

size_t timeline_find(const struct timeline *timeline, int64_t time_ns)
{
	size_t low = 0, high = timeline->count - 1;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (timeline->slices[middle].end_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
