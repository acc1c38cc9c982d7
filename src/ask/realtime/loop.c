#include "ask/realtime/loop.h"

#include <sched.h>
#include <stdlib.h>

#include "ask/realtime/calls.h"
#include "sys/sorted.h"
#include "trace/usual_wait.h"

/* CLOCK_TAI is ahead of CLOCK_REALTIME by whole seconds. */
#define MOST_LEAP_SECONDS 60

#define NO_STEP SIZE_MAX

struct reading {
	struct loop *loop;
	int64_t wall_offset_ns;
	size_t call, fault, preemption; /* the steps that have not ended */
	const struct thread_event *stack;
	const struct thread_event *last_call;
	const struct thread_event
		*timers[2]; /* the latest: a timerfd's and a poll's may both be set */
	int cpu;
	bool has_exited;
};

static size_t add_step(struct reading *reading, const struct thread_event *event, bool lasts)
{
	struct loop *loop = reading->loop;

	*MEMORY_PUSH(loop->steps, loop->count, loop->capacity) =
		(struct step){ event, reading->stack, .end_ns = lasts ? 0 : event->time_ns };
	return loop->count - 1;
}

static void end_step(struct reading *reading, size_t *index, const struct thread_event *event)
{
	if (*index != NO_STEP) {
		reading->loop->steps[*index].end_ns = event->time_ns;
		reading->loop->steps[*index].is_major =
			event->kind == EVENT_FAULT_END && event->number;
	}
	*index = NO_STEP;
}

/* NULL while the thread is in its own code. */
static struct step *innermost(const struct reading *reading)
{
	size_t index = reading->fault != NO_STEP ? reading->fault : reading->call;

	return index == NO_STEP ? NULL : &reading->loop->steps[index];
}

static int64_t due_on_our_clock(const struct reading *reading, const struct thread_event *timer,
				int64_t woken_ns)
{
	int64_t due_ns = timer->due_ns - (loop_timer_is_wall(timer) ? reading->wall_offset_ns : 0);
	int64_t ahead = (due_ns - woken_ns + SECOND_NS / 2) / SECOND_NS;

	return loop_timer_is_wall(timer) && ahead > 0 && ahead < MOST_LEAP_SECONDS ?
		       due_ns - ahead * SECOND_NS :
		       due_ns;
}

/* The sleep has ended by then, and maybe by one of the thread's timers. */
static void find_due_time(struct reading *reading, struct step *step, int64_t woken_ns,
			  bool by_interrupt)
{
	step->due_ns = woken_ns;
	for (size_t i = 0; by_interrupt && i < COUNT_OF(reading->timers); i++) {
		const struct thread_event *timer = reading->timers[i];
		int64_t due_ns = timer ? due_on_our_clock(reading, timer, woken_ns) : 0;

		if (due_ns >= step->event->time_ns && due_ns <= step->due_ns) {
			step->timer = timer;
			step->due_ns = due_ns;
			return;
		}
	}
}

/* Some kernels give perf no event of an idle CPU's interrupt. */
static void take_resumption(struct reading *reading, struct step *step,
			    const struct thread_event *event)
{
	if (step && step->sleep && !step->due_ns)
		find_due_time(reading, step, event->time_ns, true);
	if (reading->cpu >= 0 && event->cpu != reading->cpu)
		add_step(reading, event, false);
}

/* A deadline task that yields stays runnable, and so seems to be preempted. */
static void take_switch(struct reading *reading, const struct thread_event *event)
{
	struct step *step = innermost(reading);
	bool yields = step && step->event->kind == EVENT_CALL && event->prio < 0 &&
		      call_of(step->event->number).role == CALL_YIELD;

	text_copy(text_of(event->name), reading->loop->figures.thread.thread, TASK_NAME_BYTES);
	if (event->kind == EVENT_PREEMPTION && !yields)
		reading->preemption = add_step(reading, event, true);
	else if (step && !step->sleep)
		step->sleep = event;
}

/*
 * The C library's clone() and clone3() cannot be unwound at their system call. It blocks signals
 * just before it calls them for a thread or a spawn, and that call has the same callers.
 */
static void take_call(struct reading *reading, const struct thread_event *event)
{
	const struct thread_event *before = reading->last_call;
	const struct call call = call_of(event->number);

	reading->fault = NO_STEP;
	reading->call = add_step(reading, event, true);
	reading->last_call = event;
	if (call.role == CALL_CLONE &&
	    (!strcmp(call.name, "clone3") || event->arguments[0] & CLONE_VM) && before &&
	    call_of(before->number).role == CALL_SIGNAL_MASK)
		reading->loop->steps[reading->call].stack = before;
}

static void take_event(struct reading *reading, const struct thread_event *event)
{
	struct step *step = innermost(reading);

	if (event->kind != EVENT_WAKING) {
		end_step(reading, &reading->preemption, event);
		reading->loop->figures.thread.pid = event->pid;
	}
	reading->stack = event->place ? event : reading->stack;
	switch (event->kind) {
	case EVENT_CALL:
		take_call(reading, event);
		break;
	case EVENT_FAULT:
		reading->fault = add_step(reading, event, true);
		break;
	case EVENT_RETURN:
	case EVENT_FAULT_END:
		end_step(reading, event->kind == EVENT_RETURN ? &reading->call : &reading->fault,
			 event);
		break;
	case EVENT_SIGNAL:
	case EVENT_PROBE:
		add_step(reading, event, false);
		break;
	case EVENT_TIMER:
		reading->timers[1] = reading->timers[0];
		reading->timers[0] = event;
		break;
	case EVENT_SLEEP:
	case EVENT_PREEMPTION:
		take_switch(reading, event);
		break;
	case EVENT_RESUME:
		take_resumption(reading, step, event);
		break;
	case EVENT_WAKING:
		if (!step)
			break;
		step->waking = event;
		find_due_time(reading, step, event->time_ns, event->in_irq || event->in_softirq);
		break;
	case EVENT_FORK:
		if (reading->call != NO_STEP)
			reading->loop->steps[reading->call].fork = event;
		break;
	case EVENT_EXIT:
		reading->has_exited = true;
		break;
	}
	reading->cpu = event->kind == EVENT_WAKING ? reading->cpu : event->cpu;
}

/* Two callers at one depth have one place, but seldom one descriptor or one kind of sleep too. */
static uint64_t key_of(const struct step *step)
{
	const struct thread_event *call = step->event;
	const enum call_role role = call_of(call->number).role;
	uint64_t argument =
		call_takes_descriptor(role) ? call->arguments[0] :
		role == CALL_CLOCK_SLEEP    ? call->arguments[0] << 1 ^ call->arguments[1] :
					      0;

	return call->kind == EVENT_CALL ?
		       call->place ^ (argument << 16 ^ (uint64_t)call->number) << 1 :
		       0;
}

/* When the thread should have gone on. */
static int64_t due_of(const struct step *wait)
{
	return wait->sleep && wait->due_ns ? wait->due_ns : wait->end_ns;
}

static bool find_usual_wait(const struct loop *loop, struct usual_wait *usual)
{
	struct wait_mark *marks = memory_alloc(loop->count + 1, sizeof(*marks));
	size_t count = 0;
	bool is_found;

	for (const struct step *step = loop->steps; step < loop->steps + loop->count; step++)
		if (step->sleep && step->end_ns)
			marks[count++] = (struct wait_mark){ step->event->time_ns,
							     due_of(step),
							     { key_of(step) },
							     MARK_SLEEP,
							     .by_timer = step->timer };
	is_found = usual_wait_find(marks, count, usual);
	free(marks);
	return is_found;
}

/* Numbers the steps by their cycles, and gives the lengths of those. Returns how many there are. */
static size_t cut_cycles(struct loop *loop, size_t first, size_t end, int64_t *lengths_ns)
{
	int64_t start_ns = 0;
	size_t waits = 0;

	for (struct step *step = loop->steps; step < loop->steps + loop->count; step++) {
		if (step->is_usual && waits > first && waits <= end) {
			lengths_ns[waits - first - 1] = step->event->time_ns - start_ns;
			loop->busy_ns += step->event->time_ns - start_ns;
			loop->judged.until_ns = due_of(step) ?: step->event->time_ns;
		}
		waits += step->is_usual;
		step->cycle = waits > first && waits <= end ? (int64_t)(waits - first) : 0;
		if (step->cycle && step->is_usual) {
			start_ns = due_of(step) ?: step->event->time_ns;
			loop->judged.from_ns = loop->judged.from_ns ?: start_ns;
			loop->prio = (int16_t)(step->sleep ? step->sleep->prio : loop->prio);
		} else if (step->cycle && step->sleep && step->end_ns) {
			loop->busy_ns -= step->end_ns - step->sleep->time_ns;
		}
	}
	return end - first;
}

static void add_figures(struct loop *loop, int64_t period_ns, int64_t *lengths_ns, size_t count)
{
	struct cycle_figures *figures = &loop->figures;

	qsort(lengths_ns, count, sizeof(*lengths_ns), sorted_order);
	figures->start_ns = loop->judged.from_ns;
	figures->end_ns = loop->judged.until_ns;
	figures->has_wait = true;
	figures->cycles = (int64_t)count;
	figures->median_ns = lengths_ns[count / 2];
	figures->p99_ns = lengths_ns[(count * 99 + 99) / 100 - 1];
	figures->longest_ns = lengths_ns[count - 1];
	figures->period_ns = figures->deadline_ns = period_ns ?: -1;
	if (period_ns)
		figures->misses =
			(int64_t)(count - sorted_count_up_to(lengths_ns, count, sizeof(*lengths_ns),
							     (uint64_t)period_ns));
	loop->interval_ns = (figures->end_ns - figures->start_ns) / figures->cycles;
}

/*
 * An event is dated before it is written. So the shortest time from one to the thread's next is at
 * least what writing it took.
 */
static int64_t cost_of(const struct loop *loop, const struct thread_event *events, size_t count)
{
	int64_t least_ns[2] = { NEVER_NS, NEVER_NS }, counts[2] = { 0 }, cost_ns = 0;

	for (const struct thread_event *event = events; event + 1 < events + count; event++) {
		const bool has_stack = event->place;

		if (event->time_ns < loop->judged.from_ns || event->time_ns > loop->judged.until_ns)
			continue;
		counts[has_stack]++;
		if (event->kind != EVENT_WAKING && event[1].kind != EVENT_WAKING)
			least_ns[has_stack] =
				MIN(least_ns[has_stack], event[1].time_ns - event->time_ns);
	}
	for (int i = 0; i < 2; i++)
		cost_ns += least_ns[i] == NEVER_NS ? 0 : least_ns[i] * counts[i];
	return cost_ns / loop->figures.cycles;
}

void loop_find(struct loop *loop, const struct thread_event *events, size_t count,
	       struct loop_clocks clocks)
{
	struct reading reading = {
		loop, clocks.wall_offset_ns, NO_STEP, NO_STEP, NO_STEP, .cpu = -1
	};
	size_t waits = 0, first = clocks.has_start_up ? START_UP_CYCLES : 0, last;
	struct usual_wait usual;
	int64_t *lengths_ns;

	*loop = (struct loop){ .prio = PRIO_UNKNOWN };
	message_clear(&cycle_figures_form, &loop->figures);
	loop->figures.thread.tid = events->tid;
	for (size_t i = 0; i < count; i++)
		take_event(&reading, &events[i]);
	if (!find_usual_wait(loop, &usual))
		return;
	for (struct step *step = loop->steps; step < loop->steps + loop->count; step++)
		waits += step->is_usual = key_of(step) == usual.place;
	last = 1 + (reading.has_exited ? SHUTDOWN_CYCLES : 0);
	if (waits <= first + last)
		return;
	lengths_ns = memory_alloc(waits, sizeof(*lengths_ns));
	add_figures(loop, usual.period.ns, lengths_ns,
		    cut_cycles(loop, first, waits - last, lengths_ns));
	loop->cost_ns = cost_of(loop, events, count);
	free(lengths_ns);
}
