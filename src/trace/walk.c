#include "trace/walk.h"

#include <stdlib.h>

#include "trace/throttling.h"

#define DEEPEST_CHAIN 8

/* The part of one interval of one thread that lies in the stall. */
struct step {
	int thread;
	const struct thread_interval *interval;
	int64_t from_ns;
	int64_t to_ns;
};

static void walk_thread(struct walk *walk, int thread, int64_t from_ns, int64_t to_ns);

/* Adds what lies of the slice within the step. */
static void add(struct walk *walk, const struct step *step, struct slice slice,
		enum share_kind kind, enum relation relation)
{
	int cpu = step->interval ? step->interval->cpu : -1;

	slice.start_ns = MAX(slice.start_ns, step->from_ns);
	slice.end_ns = MIN(slice.end_ns, step->to_ns);
	if (slice.start_ns >= slice.end_ns)
		return;
	if (slice.holder == HOLDER_HOLE || (slice.silent && slice.holder == HOLDER_TASK &&
					    (kind == SHARE_TASK || kind == SHARE_OWN)))
		kind = SHARE_UNACCOUNTED;
	*MEMORY_PUSH(walk->pieces, walk->count, walk->capacity) =
		(struct piece){ slice, trace_index_of_cpu(walk->history, cpu), step->interval,
				step->thread, kind, relation,

				/* Only the application can say that its own work made it late. */
				.late = slice.end_ns > walk->stall->start_ns &&
					(kind != SHARE_OWN || walk->stall->source == SOURCE_LATE) };
}

static void add_untraced(struct walk *walk, int thread, int64_t from_ns, int64_t to_ns)
{
	add(walk, &(struct step){ thread, NULL, from_ns, to_ns },
	    (struct slice){ .end_ns = NEVER_NS, .holder = HOLDER_HOLE, .tid = -1 },
	    SHARE_UNACCOUNTED, RELATION_NONE);
}

static const struct timeline *timeline_of(struct walk *walk, const struct step *step)
{
	return trace_index_of_cpu(walk->history, step->interval->cpu)->timeline;
}

static void add_running(struct walk *walk, const struct step *step, struct slice slice)
{
	if (slice.holder != HOLDER_TASK) {
		add(walk, step, slice, SHARE_TASK, RELATION_NONE);
		return;
	}
	slice.prio = step->interval->prio;
	if (step->thread)
		add(walk, step, slice, SHARE_TASK, RELATION_AWAITED);
	else
		add(walk, step, slice, SHARE_OWN, RELATION_NONE);
}

static void walk_running(struct walk *walk, const struct step *step)
{
	const struct timeline *timeline = timeline_of(walk, step);

	for (size_t i = timeline_find(timeline, step->from_ns);
	     i < timeline->count && timeline->slices[i].start_ns < step->to_ns; i++)
		add_running(walk, step, timeline->slices[i]);
}

static enum relation relation_of(const struct walk *walk, const struct step *step,
				 const struct slice *slice)
{
	int16_t subject_prio = walk->threads[0].prio;

	if (step->thread && subject_prio < PRIO_FIRST_NORMAL && slice->prio > subject_prio)
		return RELATION_INVERSION;

	/* On PREEMPT_RT an overdue timer may wait for a thread of any rank. */
	return step->interval->state == THREAD_RUNNABLE &&
			       throttling_ranks_below(slice, step->interval) ?
		       RELATION_UNPREEMPTED :
		       RELATION_NONE;
}

/* For time in which it does not matter who had a CPU. */
static void add_off_cpu(struct walk *walk, const struct step *step, enum share_kind kind)
{
	add(walk, step,
	    (struct slice){ .end_ns = NEVER_NS,
			    .holder = HOLDER_NOBODY,
			    .tid = step->interval->tid,
			    .prio = step->interval->prio },
	    kind, RELATION_NONE);
}

static void add_throttled(struct walk *walk, struct step step, const struct slice *slice)
{
	step.from_ns = MAX(step.from_ns, slice->start_ns);
	step.to_ns = MIN(step.to_ns, slice->end_ns);
	add_off_cpu(walk, &step, SHARE_THROTTLED);
}

/* Until a CPU has taken an interrupt or switched, it may not have heard of a timer or a wake-up. */
static void walk_waiting(struct walk *walk, const struct step *step)
{
	const struct thread_interval *wait = step->interval;
	const struct timeline *timeline = timeline_of(walk, step);
	bool runnable = wait->state == THREAD_RUNNABLE;
	int64_t throttled_ns = runnable ? throttling_end_ns(walk->history, wait) : 0;
	size_t first = timeline_find(timeline, wait->start_ns);
	bool heard = wait->preempted;

	for (size_t i = first; i < timeline->count && timeline->slices[i].start_ns < step->to_ns;
	     i++) {
		const struct slice *slice = &timeline->slices[i];
		bool lesser = throttling_ranks_below(slice, wait);

		heard |= slice->holder != HOLDER_TASK ||
			 (runnable && slice->tid != timeline->slices[first].tid);
		if (slice->holder != HOLDER_TASK || slice->tid == wait->tid)
			add_running(walk, step, *slice);
		else if (MAX(slice->start_ns, wait->start_ns) < throttled_ns &&
			 (lesser || slice->prio >= PRIO_FIRST_NORMAL))
			add_throttled(walk, *step, slice);
		else if (!slice->tid || (!heard && (lesser || !runnable)))
			add(walk, step, *slice, SHARE_TIMER, RELATION_NONE);
		else
			add(walk, step, *slice, SHARE_TASK, relation_of(walk, step, slice));
	}
}

static int reach_waker(struct walk *walk, const struct step *step)
{
	const struct thread_interval *wait = step->interval;
	const struct walked_thread waker = { wait->waker, PRIO_UNKNOWN, step->thread,
					     walk->threads[step->thread].depth + 1, wait };
	size_t index = 0;

	while (index < walk->thread_count && (walk->threads[index].tid != waker.tid ||
					      walk->threads[index].waiter != waker.waiter))
		index++;
	if (index == walk->thread_count)
		*MEMORY_PUSH(walk->threads, walk->thread_count, walk->thread_capacity) = waker;
	else if (interval_ns(wait) > interval_ns(walk->threads[index].wait))
		walk->threads[index].wait = wait;
	return (int)index;
}

/* NOLINTNEXTLINE(misc-no-recursion): to DEEPEST_CHAIN */
static void walk_blocked(struct walk *walk, struct step step)
{
	const struct walked_thread thread = walk->threads[step.thread];

	/* A kernel thread without work holds nothing. It only passed on the end of some I/O. */
	if (step.thread && step.interval->state == THREAD_ASLEEP && !step.interval->boosts_owner &&
	    task_tree_is_kernel_thread(walk->history->trace->tasks, thread.tid)) {
		step.thread = thread.waiter;
		step.interval = thread.wait;
	} else if (step.interval->waker > 0 && thread.depth < DEEPEST_CHAIN) {
		walk_thread(walk, reach_waker(walk, &step), step.from_ns, step.to_ns);
		return;
	}
	add_off_cpu(walk, &step, SHARE_BLOCKED);
}

/*
 * A heartbeat only seems to sleep where the trace began after it had set its timer. A thread that
 * has reported a miss, and whose sleep is not seen to end, woke on a CPU that is not traced.
 */
static bool is_sure_sleep(const struct walk *walk, const struct thread_interval *sleep)
{
	if (walk->stall->source == SOURCE_LATE && sleep->open)
		return !walk->history->trace->has_other_cpus;
	return stall_has_subject(walk->stall);
}

/* NOLINTNEXTLINE(misc-no-recursion): likewise */
static void walk_thread(struct walk *walk, int thread, int64_t from_ns, int64_t to_ns)
{
	const struct intervals list =
		trace_index_of_thread(walk->history, walk->threads[thread].tid, from_ns);

	for (size_t i = 0; i < list.count && list.intervals[i].start_ns < to_ns; i++) {
		const struct thread_interval *interval = &list.intervals[i];
		const struct step step = { thread, interval, MAX(from_ns, interval->start_ns),
					   MIN(to_ns, interval->end_ns) };

		if (interval->prio != PRIO_UNKNOWN)
			walk->threads[thread].prio = interval->prio;
		add_untraced(walk, thread, from_ns, step.from_ns);
		if (interval->state == THREAD_RUNNING)
			walk_running(walk, &step);
		else if (interval->state == THREAD_IN_SLACK)
			add_off_cpu(walk, &step, SHARE_TIMER);
		else if (interval->state < THREAD_ASLEEP)
			walk_waiting(walk, &step);
		else if (is_sure_sleep(walk, interval))
			walk_blocked(walk, step);
		else
			add_untraced(walk, thread, step.from_ns, step.to_ns);
		from_ns = step.to_ns;
	}
	add_untraced(walk, thread, from_ns, to_ns);
}

/* A heartbeat stands for any thread of its priority, which could have been due at any time. */
static void walk_before_beat(struct walk *walk)
{
	const struct stall *stall = walk->stall;
	const struct thread_interval asleep = { .cpu = (int16_t)stall->cpu };
	const struct step step = { 0, &asleep, 0, stall->start_ns };
	const struct cpu_trace *trace = trace_index_of_cpu(walk->history, stall->cpu);
	const struct slice *slices = trace->timeline->slices;
	size_t last = timeline_find(trace->timeline, stall->start_ns), first = last + 1;

	for (; first; first--) {
		const struct slice *slice = &slices[first - 1];

		if (slice->holder == HOLDER_HOLE || slice->tid == stall->tid ||
		    holder_class_of(trace, slice) == CLASS_EXPECTED ||
		    (slice->holder == HOLDER_TASK && slice->prio > walk->subject_prio))
			break;
	}
	for (; first <= last; first++)
		add(walk, &step, slices[first], SHARE_TASK, RELATION_NONE);
	for (size_t i = 0; i < walk->count; i++)
		walk->pieces[i].interval = NULL;
}

void walk_stall(struct walk *walk)
{
	const struct stall *stall = walk->stall;

	*MEMORY_PUSH(walk->threads, walk->thread_count, walk->thread_capacity) =
		(struct walked_thread){ stall->tid, walk->subject_prio, .waiter = -1 };
	if (stall->source == SOURCE_REALTIME_HEARTBEAT)
		walk_before_beat(walk);
	walk_thread(walk, 0, stall->start_ns, stall->end_ns);
}

void walk_free(struct walk *walk)
{
	free(walk->threads);
	free(walk->pieces);
}
