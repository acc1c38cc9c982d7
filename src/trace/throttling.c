#include "trace/throttling.h"

#include <sys/param.h>

#include "sys/clock.h"
#include "trace/quotas.h"

/* A wake-up has reached the other CPU's run queue by then. */
#define ENQUEUED_NS (100 * MICROSECOND_NS)

/* A thread that is passed over for less than this may only be moving to another CPU. */
#define SHORTEST_THROTTLE_NS (500 * MICROSECOND_NS)

/* An idle CPU takes less than this to switch to a thread that it may run. */
#define LONGEST_IDLE_EXIT_NS MILLISECOND_NS

/* After its limit is renewed, a real-time and a normal thread get a CPU within these times. */
#define REALTIME_RESUMES_NS MILLISECOND_NS
#define LONGEST_TIME_SLICE_NS (10 * MILLISECOND_NS)

/* Each CPU keeps a little of a quota, so a cgroup is throttled before it has run for all of it. */
#define SPENT_PART 0.8

/* No neighbour's turn is this long. */
#define LONGEST_TURN_NS (3 * LONGEST_TIME_SLICE_NS)

bool throttling_ranks_below(const struct slice *slice, const struct thread_interval *wait)
{
	return slice->holder == HOLDER_TASK &&
	       (!slice->tid || (wait->prio < PRIO_FIRST_NORMAL && slice->prio > wait->prio &&
				slice->prio != PRIO_UNKNOWN));
}

/* Long after the wake-up, the CPU went from one interrupt to the next and stayed idle between. */
static bool stayed_idle(const struct slice *slice, const struct thread_interval *wait)
{
	return !slice->tid && !slice->silent && slice->end_ns < wait->end_ns &&
	       slice->start_ns - wait->start_ns > LONGEST_IDLE_EXIT_NS;
}

/* The scheduler chose to idle, or chose a lesser task, while the thread was there to be run. */
static int64_t passed_over_until_ns(struct timeline timeline, const struct thread_interval *wait)
{
	size_t first = timeline_find(timeline, wait->start_ns);
	int64_t passed_ns = 0, until_ns = wait->start_ns;
	bool chosen = wait->preempted;

	for (size_t i = first; i < timeline.count && timeline.slices[i].start_ns < wait->end_ns;
	     i++) {
		const struct slice *slice = &timeline.slices[i];

		if (i > first && slice->tid != slice[-1].tid)
			chosen = wait->preempted || slice->start_ns - wait->start_ns > ENQUEUED_NS;
		if ((!chosen && !stayed_idle(slice, wait)) || !throttling_ranks_below(slice, wait))
			continue;
		until_ns = MIN(slice->end_ns, wait->end_ns);
		passed_ns += until_ns - slice->start_ns;
	}
	return passed_ns > SHORTEST_THROTTLE_NS ? until_ns : wait->start_ns;
}

/*
 * Every cgroup with a quota has such a timer, and it fires whether the quota was spent or not.
 * Where the trace lacks some of the cgroup's time, only the length of the wait can tell.
 */
static bool renews_quota(struct trace_index *index, const struct thread_interval *wait,
			 struct text handler, int64_t time_ns)
{
	struct spending spending;

	if (handler.length && !text_is(handler, "sched_cfs_period_timer"))
		return false;
	spending = quotas_find_spending(index, wait->tid, wait->start_ns, time_ns);
	return spending.part >= SPENT_PART ||
	       (spending.limit && handler.length && time_ns - wait->start_ns > LONGEST_TURN_NS &&
		!trace_index_is_whole(index, spending.time));
}

static bool renews_limit(struct trace_index *index, const struct thread_interval *wait,
			 const struct trace_event *event)
{
	const struct session_trace *trace = index->trace;
	const struct text handler = text_of(trace->function_at(trace->context, event->address));

	if (wait->prio < PRIO_FIRST_NORMAL)
		return text_is(handler, REALTIME_PERIOD_TIMER) || text_is(handler, DEADLINE_TIMER);
	return renews_quota(index, wait, handler, event->time_ns);
}

/*
 * When the thread's limit was renewed, if the thread ran soon afterwards and had waited for longer
 * than another task's turn explains. Otherwise the start of the wait.
 */
static int64_t renewed_ns(struct trace_index *index, struct timeline timeline,
			  const struct thread_interval *wait)
{
	bool realtime = wait->prio < PRIO_FIRST_NORMAL;
	int64_t from_ns =
		MAX(wait->end_ns - (realtime ? REALTIME_RESUMES_NS : LONGEST_TIME_SLICE_NS),
		    wait->start_ns + SHORTEST_THROTTLE_NS);

	for (size_t i = trace_index_find_event(index, from_ns);
	     i < index->count && index->events[i]->time_ns < wait->end_ns; i++) {
		const struct trace_event *event = index->events[i];
		struct slice under;

		if (event->kind != TRACE_HANDLER)
			continue;
		under = timeline.slices[timeline_find(timeline, event->time_ns)];
		under.holder = HOLDER_TASK;
		if ((throttling_ranks_below(&under, wait) ||
		     (!realtime && event->time_ns - wait->start_ns > LONGEST_TIME_SLICE_NS)) &&
		    renews_limit(index, wait, event))
			return event->time_ns;
	}
	return wait->start_ns;
}

/* Until when the task of that slice, which was preempted, waited on past that time; or 0. */
static int64_t waited_until_ns(const struct trace_index *index, const struct slice *slice,
			       int64_t time_ns)
{
	const struct intervals list = trace_index_of_thread(index, slice->tid, time_ns);

	return slice->preempted && slice->prio >= 0 && list.count &&
			       list.intervals->state == THREAD_RUNNABLE &&
			       list.intervals->preempted && list.intervals->start_ns <= time_ns &&
			       list.intervals->cpu == slice->cpu ?
		       list.intervals->end_ns :
		       0;
}

/*
 * A real-time thread may wake while real-time threads are being held back. That began when a normal
 * task got the CPU although one of them had been preempted, and lasts for as long as that one
 * waits.
 */
static int64_t held_back_until_ns(const struct trace_index *index, struct timeline timeline,
				  const struct thread_interval *wait)
{
	const struct slice *slice = &timeline.slices[timeline_find(
		timeline, MIN(wait->start_ns + ENQUEUED_NS, wait->end_ns - 1))];
	int64_t since_ns, until_ns = 0;

	if (slice->prio < PRIO_FIRST_NORMAL)
		return 0;
	while (slice > timeline.slices && slice->prio >= PRIO_FIRST_NORMAL &&
	       slice->holder != HOLDER_HOLE && wait->start_ns - slice->end_ns < SECOND_NS)
		slice--;
	for (since_ns = slice->end_ns;
	     slice > timeline.slices && slice->prio < PRIO_FIRST_NORMAL && !until_ns &&
	     since_ns - slice->end_ns < LONGEST_TIME_SLICE_NS;
	     slice--)
		until_ns = waited_until_ns(index, slice, since_ns);
	return MIN(until_ns, wait->end_ns);
}

static bool has_no_quota(const struct session_trace *trace, int tid)
{
	const struct time_limit *quota =
		trace->quota_of(trace->context, text_of(trace->cgroup_of(trace->context, tid)));

	return quota && !quota->period_us;
}

int64_t throttling_end_ns(struct trace_index *index, const struct thread_interval *wait,
			  bool *was_renewed)
{
	struct timeline timeline = trace_index_of_cpu(index, wait->cpu);
	int64_t until_ns;

	*was_renewed = false;
	if (wait->prio >= PRIO_FIRST_NORMAL && has_no_quota(index->trace, wait->tid))
		return wait->start_ns;
	until_ns = renewed_ns(index, timeline, wait);
	*was_renewed = until_ns > wait->start_ns;
	if (wait->prio >= 0 && wait->prio < PRIO_FIRST_NORMAL)
		until_ns = MAX(until_ns, held_back_until_ns(index, timeline, wait));
	return MAX(until_ns, passed_over_until_ns(timeline, wait));
}
