#include "trace/walk.h"

#include <stdlib.h>

#include "sys/clock.h"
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

/* A normal heartbeat stays on its CPU, and never waits for anything but its timer. */
static bool is_normal_heartbeat(const struct walk *walk)
{
	return walk->stall.source == SOURCE_HEARTBEAT;
}

static bool serves_interrupts(const struct walk *walk, const struct slice *slice)
{
	return holder_class_of(walk->index->trace, slice) == CLASS_INTERRUPTS;
}

static bool is_ours(const struct walk *walk, const struct slice *slice)
{
	return holder_class_of(walk->index->trace, slice) == CLASS_SELF;
}

/* A task that seems to run through a silence may not have had the CPU at all. */
static bool is_unaccounted(const struct walk *walk, const struct piece *piece)
{
	const struct slice *slice = &piece->slice;

	return slice->holder == HOLDER_HOLE ||
	       (slice->silent && slice->tid && !serves_interrupts(walk, slice) &&
		(piece->kind == SHARE_TASK || piece->kind == SHARE_OWN));
}

/* Adds the part of the piece that lies within the step. */
static void add(struct walk *walk, const struct step *step, struct piece piece)
{
	piece.slice.start_ns = MAX(piece.slice.start_ns, step->from_ns);
	piece.slice.end_ns = MIN(piece.slice.end_ns, step->to_ns);
	if (piece.slice.start_ns >= piece.slice.end_ns)
		return;
	if (is_unaccounted(walk, &piece))
		piece.kind = SHARE_UNACCOUNTED;
	piece.thread = step->thread;

	/* Only a deadline, or the application, can say that its own work made it late. */
	piece.late = piece.slice.end_ns > walk->stall.start_ns &&
		     !(is_normal_heartbeat(walk) && step->interval->state == THREAD_ASLEEP) &&
		     (piece.kind != SHARE_OWN || stall_includes_work(&walk->stall));
	*MEMORY_PUSH(walk->pieces, walk->count, walk->capacity) = piece;
}

static void add_untraced(struct walk *walk, int thread, int64_t from_ns, int64_t to_ns)
{
	const struct slice hole = {
		.end_ns = NEVER_NS, .holder = HOLDER_HOLE, .tid = -1, .cpu = -1
	};

	add(walk, &(struct step){ thread, &(struct thread_interval){ 0 }, from_ns, to_ns },
	    (struct piece){ .slice = hole });
}

/* For time in which it does not matter who had a CPU. */
static struct piece off_cpu(const struct thread_interval *interval, int64_t from_ns, int64_t to_ns,
			    enum share_kind kind)
{
	return (struct piece){ { from_ns, to_ns, .holder = HOLDER_NOBODY, .tid = interval->tid,
				 .cpu = interval->cpu, .prio = interval->prio },
			       kind == SHARE_BLOCKED ? interval : NULL,
			       .kind = kind };
}

/* The slice is charged to whoever had it: the step's thread, another task, or an interrupt. */
static struct piece held(const struct step *step, const struct slice *slice)
{
	struct piece piece = { *slice, .kind = SHARE_TASK };

	if (slice->holder != HOLDER_TASK || (slice->tid && slice->tid != step->interval->tid))
		return piece;
	piece.slice.prio = step->interval->prio;
	if (step->thread)
		piece.relation = RELATION_AWAITED;
	else
		piece.kind = SHARE_OWN;
	return piece;
}

/* For a thread that runs, or a heartbeat that is not yet due. */
static void walk_cpu(struct walk *walk, const struct step *step)
{
	const struct timeline timeline = trace_index_of_cpu(walk->index, step->interval->cpu);

	for (size_t i = timeline_find(timeline, step->from_ns);
	     i < timeline.count && timeline.slices[i].start_ns < step->to_ns; i++)
		add(walk, step, held(step, &timeline.slices[i]));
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

/*
 * For a thread that is runnable, or whose timer is overdue. A CPU may not notice either until it
 * takes an interrupt or switches, and until then the task that it runs is not to blame.
 */
static void walk_waiting(struct walk *walk, const struct step *step)
{
	const struct thread_interval *wait = step->interval;
	const struct timeline timeline = trace_index_of_cpu(walk->index, wait->cpu);
	const struct slice *first = &timeline.slices[timeline_find(timeline, wait->start_ns)];
	bool runnable = wait->state == THREAD_RUNNABLE, was_renewed = false;
	int64_t throttled_ns = runnable ? throttling_end_ns(walk->index, wait, &was_renewed) : 0;
	bool noticed = wait->preempted || wait->woken_here, awaits_interrupt = !runnable;

	for (const struct slice *slice = first;
	     slice < timeline.slices + timeline.count && slice->start_ns < step->to_ns; slice++) {
		bool lesser = throttling_ranks_below(slice, wait);
		struct piece piece = { *slice, .kind = SHARE_TASK };

		noticed |= slice->holder != HOLDER_TASK ||
			   (runnable &&
			    (slice->tid != first->tid || (slice->asked && slice != first)));
		awaits_interrupt &= slice->holder == first->holder;
		if (slice->holder != HOLDER_TASK || slice->tid == wait->tid)
			piece = held(step, slice);
		else if (runnable && lesser && !was_renewed && is_ours(walk, slice))
			piece.kind = SHARE_TASK; /* the fair server runs only for such a task */
		else if (MAX(slice->start_ns, wait->start_ns) < throttled_ns &&
			 (lesser || slice->prio >= PRIO_FIRST_NORMAL))
			piece = off_cpu(wait, slice->start_ns, slice->end_ns, SHARE_THROTTLED);
		else if (!slice->tid ||
			 (!noticed && (lesser || !runnable) && !serves_interrupts(walk, slice)))
			piece.kind = SHARE_TIMER;
		else
			piece.relation = relation_of(walk, step, slice);
		piece.awaits_interrupt = awaits_interrupt;
		add(walk, step, piece);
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

	/* A sleeping kernel thread holds no lock: it only passed on the completion of some I/O. */
	if (step.thread && step.interval->state == THREAD_ASLEEP && !step.interval->boosts_owner &&
	    task_tree_is_kernel_thread(walk->index->trace->tasks, thread.tid)) {
		step.thread = thread.waiter;
		step.interval = thread.wait;
	} else if (step.interval->waker > 0 && thread.depth < DEEPEST_CHAIN) {
		walk_thread(walk, reach_waker(walk, &step), step.from_ns, step.to_ns);
		return;
	}
	add(walk, &step, off_cpu(step.interval, step.from_ns, step.to_ns, SHARE_BLOCKED));
}

/*
 * A real-time heartbeat seems to sleep through its stall only if the trace began after it had set
 * its timer. A thread that has reported a miss has woken, so if the trace lacks the end of its
 * sleep, it woke on a CPU that is not traced.
 */
static bool is_sure_sleep(const struct walk *walk, const struct thread_interval *sleep)
{
	if (walk->stall.source == SOURCE_LATE && sleep->open)
		return !walk->index->trace->has_other_cpus;
	return stall_has_subject(&walk->stall);
}

/* NOLINTNEXTLINE(misc-no-recursion): likewise */
static void walk_step(struct walk *walk, const struct step *step)
{
	const struct thread_interval *interval = step->interval;

	if (interval->state == THREAD_RUNNING ||
	    (interval->state == THREAD_ASLEEP && is_normal_heartbeat(walk)))
		walk_cpu(walk, step);
	else if (interval->state == THREAD_IN_SLACK)
		add(walk, step, off_cpu(interval, step->from_ns, step->to_ns, SHARE_TIMER));
	else if (interval->state < THREAD_ASLEEP)
		walk_waiting(walk, step);
	else if (is_sure_sleep(walk, interval))
		walk_blocked(walk, *step);
	else
		add_untraced(walk, step->thread, step->from_ns, step->to_ns);
}

/*
 * When the heartbeat was due after the interval before, which may be NULL. If the trace lacks its
 * timer, the next reported stall tells: the detector starts a stall half a period before the beat.
 */
static int64_t beat_due_ns(const struct walk *walk, const struct thread_interval *before,
			   int64_t after_ns)
{
	if (before && before->state == THREAD_RUNNABLE)
		return after_ns;
	if (before && before->due_ns)
		return before->due_ns;
	for (size_t i = 0; i < walk->session->incident_count; i++) {
		const struct stall *stall = &walk->session->incidents[i].stall;
		int64_t due_ns = stall->start_ns + walk->index->trace->beat_period_ns / 2;

		if (stall->source == SOURCE_HEARTBEAT && stall->cpu == walk->stall.cpu &&
		    due_ns > after_ns)
			return due_ns;
	}
	return NEVER_NS;
}

/* When the last hole between the two times ended; to_ns if there was none. */
static int64_t last_hole_end_ns(struct walk *walk, int64_t from_ns, int64_t to_ns)
{
	const struct timeline timeline = trace_index_of_cpu(walk->index, walk->stall.cpu);

	for (size_t i = timeline_find(timeline, to_ns - 1) + 1;
	     i-- && timeline.slices[i].end_ns > from_ns;)
		if (timeline.slices[i].holder == HOLDER_HOLE)
			return MIN(timeline.slices[i].end_ns, to_ns);
	return to_ns;
}

/*
 * The time from one interval in which a normal heartbeat ran or was runnable to the next; either
 * may be NULL. The trace can lack the timer, its expiry and the wake-up, since it may begin and end
 * inside a stall. But the heartbeat slept only until it was due; and if it next runs without a
 * wake-up, it has been runnable since the last hole.
 */
/* NOLINTNEXTLINE(misc-no-recursion): a heartbeat has no waker to follow */
static void walk_between_beats(struct walk *walk, const struct thread_interval *before,
			       const struct thread_interval *after, int64_t from_ns, int64_t to_ns)
{
	static const enum thread_state states[] = { THREAD_ASLEEP, THREAD_OVERDUE,
						    THREAD_RUNNABLE };
	int64_t due_ns = beat_due_ns(walk, before, from_ns);
	int64_t woken_ns = after && after->state == THREAD_RUNNING ?
				   last_hole_end_ns(walk, from_ns, to_ns) :
				   to_ns;
	const int64_t ends_ns[] = { MIN(due_ns, woken_ns), woken_ns, to_ns };

	for (size_t i = 0; i < COUNT_OF(states); i++) {
		const struct thread_interval interval = { from_ns,
							  ends_ns[i],
							  walk->stall.tid,
							  .state = states[i],
							  .cpu = (int16_t)walk->stall.cpu,
							  .prio = PRIO_NICE_0 };

		if (from_ns >= ends_ns[i])
			continue;
		walk_step(walk, &(struct step){ 0, &interval, from_ns, ends_ns[i] });
		from_ns = ends_ns[i];
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): to DEEPEST_CHAIN */
static void walk_thread(struct walk *walk, int thread, int64_t from_ns, int64_t to_ns)
{
	const struct intervals list =
		trace_index_of_thread(walk->index, walk->threads[thread].tid, from_ns);
	const struct thread_interval *before = NULL;

	for (size_t i = 0; from_ns < to_ns; i++) {
		const struct thread_interval *interval =
			i < list.count && list.intervals[i].start_ns < to_ns ? &list.intervals[i] :
									       NULL;
		int64_t start_ns = interval ? MAX(from_ns, interval->start_ns) : to_ns;

		if (!is_normal_heartbeat(walk))
			add_untraced(walk, thread, from_ns, start_ns);
		else if (!interval ||
			 (interval->cpu == walk->stall.cpu && (interval->state == THREAD_RUNNING ||
							       interval->state == THREAD_RUNNABLE)))
			walk_between_beats(walk, before, interval, from_ns, start_ns);
		else
			continue;
		if (!interval)
			return;
		if (interval->prio != PRIO_UNKNOWN)
			walk->threads[thread].prio = interval->prio;
		from_ns = MIN(to_ns, interval->end_ns);
		walk_step(walk, &(struct step){ thread, interval, start_ns, from_ns });
		before = interval;
	}
}

/*
 * A real-time heartbeat stands for any thread of its priority, which could have been due at any
 * time. So its stall begins when the CPU was taken by what outranks it.
 */
static void walk_before_beat(struct walk *walk)
{
	const struct stall *stall = &walk->stall;
	const struct timeline timeline = trace_index_of_cpu(walk->index, stall->cpu);
	const struct thread_interval asleep = { .tid = stall->tid, .cpu = (int16_t)stall->cpu };
	struct step step = { 0, &asleep, stall->start_ns, stall->start_ns };

	for (size_t i = timeline_find(timeline, stall->start_ns) + 1; i--;) {
		const struct slice *slice = &timeline.slices[i];

		if (slice->holder == HOLDER_HOLE || slice->tid == stall->tid ||
		    holder_class_of(walk->index->trace, slice) == CLASS_EXPECTED ||
		    (slice->holder == HOLDER_TASK && slice->prio > walk->subject_prio))
			break;
		step.from_ns = slice->start_ns;
	}
	walk_cpu(walk, &step);
}

void walk_stall(struct walk *walk)
{
	const struct stall *stall = &walk->stall;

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

enum holder_class walk_class_of(const struct walk *walk, const struct piece *piece)
{
	return walk_subject_runs(walk, piece) ? CLASS_NONE :
						holder_class_of(walk->index->trace, &piece->slice);
}
