#include "trace/wait_marks.h"

#include <stdlib.h>

#include "sys/memory.h"

/* A timer is on the trace's clock if the two differ by less than this. */
#define SAME_CLOCK_NS HOUR_NS

static struct wait_mark *open_mark(const struct wait_marks *marks)
{
	struct wait_mark *last = marks->count ? &marks->all[marks->count - 1] : NULL;

	return last && mark_is_open(last) ? last : NULL;
}

void wait_marks_follow_producers(struct wait_marks *marks, int64_t now_ns)
{
	for (size_t i = 0; i < MIN(marks->producer_count, MOST_PRODUCERS); i++) {
		struct producer *producer = &marks->producers[i];
		const struct thread_activity before = producer->seen;

		producer->seen = thread_states_activity(marks->states, producer->tid, now_ns);
		if (open_mark(marks))
			continue;
		marks->fed.ran_ns += MAX(producer->seen.ran_ns - before.ran_ns, 0);
		marks->fed.sleeps += MAX(producer->seen.sleeps - before.sleeps, 0);
	}
}

static void add_producer(struct wait_marks *marks, int tid, int64_t now_ns)
{
	for (size_t i = 0; i < MOST_PRODUCERS; i++)
		if (marks->producers[i].tid == tid)
			return;
	marks->producers[marks->producer_count++ % MOST_PRODUCERS] =
		(struct producer){ tid, thread_states_activity(marks->states, tid, now_ns) };
}

static void end_mark(struct wait_marks *marks, int64_t end_ns, bool by_timer)
{
	struct wait_mark *mark = open_mark(marks);

	if (!mark)
		return;
	wait_marks_follow_producers(marks, end_ns);
	mark->end_ns = MAX(mark->start_ns, end_ns);
	mark->by_timer |= by_timer;
	if (mark->by_timer && marks->due_ns)
		marks->ahead_ns =
			marks->due_ns - end_ns > SAME_CLOCK_NS ? marks->due_ns - end_ns : 0;
}

static struct wait_mark *add_mark(struct wait_marks *marks, enum mark_kind kind, int64_t start_ns,
				  uint64_t key)
{
	bool lasts = kind != MARK_CALL && kind != MARK_TIMER;
	struct wait_mark *mark;

	end_mark(marks, start_ns, false);
	wait_marks_follow_producers(marks, start_ns);
	mark = MEMORY_PUSH(marks->all, marks->count, marks->capacity);
	*mark = (struct wait_mark){ .start_ns = start_ns,
				    .end_ns = lasts ? NEVER_NS : start_ns,
				    .key = key,
				    .kind = kind,
				    .fed = marks->fed,
				    .held_ns = marks->held_ns,
				    .cpu = marks->cpu,
				    .realtime = marks->realtime };
	marks->fed = (struct thread_activity){ 0 };
	marks->held_ns = 0;
	marks->is_pending &= !lasts;
	return mark;
}

/* A late thread sets a timer for the past, or reads a periodic timerfd, which sets that again. */
static void take_timer(struct wait_marks *marks, const struct trace_event *event)
{
	int64_t now_ns = event->time_ns + marks->ahead_ns;
	bool is_past = event->due_ns <= now_ns && event->due_ns > now_ns - SAME_CLOCK_NS;
	int64_t due_ns = is_past ? event->due_ns : marks->due_ns;

	if (is_past || (event->timer == marks->timer && marks->is_pending && due_ns <= now_ns))
		add_mark(marks, MARK_TIMER, event->time_ns, 0)->due_ns = due_ns - marks->ahead_ns;
	marks->timer = event->timer;
	marks->due_ns = event->due_ns;
	marks->is_pending = !is_past;
}

void wait_marks_add_event(struct wait_marks *marks, const struct trace_event *event)
{
	marks->cpu = event->cpu;
	if (event->kind == TRACE_CALL) {
		add_mark(marks, MARK_CALL, event->time_ns, event->call)->polls = event->polls;
	} else if (event->kind == TRACE_SLEEP && !event->in_interrupt) {
		take_timer(marks, event);
	} else if (event->kind == TRACE_SWITCH) {
		marks->place = event->place;
		if (!event->preempted && !event->exits)
			add_mark(marks,
				 event->stopped		? MARK_STOP :
				 event->uninterruptible ? MARK_FORCED_SLEEP :
							  MARK_SLEEP,
				 event->time_ns, event->place);
	}
}

void wait_marks_add_interval(struct wait_marks *marks, const struct thread_interval *interval)
{
	struct wait_mark *mark = open_mark(marks);

	if (interval->prio != PRIO_UNKNOWN)
		marks->realtime = interval->prio < PRIO_FIRST_NORMAL;
	if (interval->state == THREAD_RUNNING)
		marks->cpu = interval->cpu;
	if (interval->state == THREAD_UNKNOWN) {
		if (!mark)
			add_mark(marks, MARK_HOLE, interval->start_ns, 0);
	} else if (interval->state == THREAD_ASLEEP && !interval->exited) {
		if (interval->frozen && mark && mark->kind == MARK_SLEEP)
			mark = add_mark(marks, MARK_STOP, interval->start_ns, 0);

		/* Only the states tell a deadline task's yield from a preemption. */
		if (!mark && marks->place)
			mark = add_mark(marks, MARK_SLEEP, interval->start_ns, marks->place);
		if (mark)
			mark->by_timer = interval->by_timer;
		if (interval->waker > 0)
			add_producer(marks, interval->waker, interval->end_ns);
	} else if (interval->state < THREAD_ASLEEP) {
		end_mark(marks, interval->start_ns,
			 interval->state == THREAD_IN_SLACK || interval->state == THREAD_OVERDUE);
		if (interval->state != THREAD_RUNNING)
			marks->held_ns = MAX(marks->held_ns, interval_ns(interval));
	}
}

void wait_marks_drop(struct wait_marks *marks, size_t count)
{
	marks->count -= count;
	if (count)
		memmove(marks->all, marks->all + count, marks->count * sizeof(*marks->all));
}

void wait_marks_free(struct wait_marks *marks)
{
	free(marks->all);
}
