#include "trace/throttling.h"

/* A wake-up has reached the other CPU's run queue by then. */
#define ENQUEUED_NS (100 * MICROSECOND_NS)

/* Less can be a thread on its way to another CPU. */
#define SHORTEST_THROTTLE_NS (500 * MICROSECOND_NS)

/* With a new quota, a thread gets a CPU within these. */
#define REALTIME_RESUMES_NS MILLISECOND_NS
#define LONGEST_TIME_SLICE_NS (10 * MILLISECOND_NS)

bool throttling_ranks_below(const struct slice *slice, const struct thread_interval *wait)
{
	return slice->holder == HOLDER_TASK &&
	       (!slice->tid || (wait->prio < PRIO_FIRST_NORMAL && slice->prio > wait->prio &&
				slice->prio != PRIO_UNKNOWN));
}

/* The scheduler chose to idle, or chose a lesser task, while the thread was there to be run. */
static int64_t passed_over_until_ns(const struct timeline *timeline,
				    const struct thread_interval *wait)
{
	size_t first = timeline_find(timeline, wait->start_ns);
	int64_t passed_ns = 0, until_ns = wait->start_ns;
	bool chosen = wait->preempted;

	for (size_t i = first; i < timeline->count && timeline->slices[i].start_ns < wait->end_ns;
	     i++) {
		const struct slice *slice = &timeline->slices[i];

		if (i > first && slice->tid != slice[-1].tid)
			chosen = wait->preempted || slice->start_ns - wait->start_ns > ENQUEUED_NS;
		if (!chosen || !throttling_ranks_below(slice, wait))
			continue;
		until_ns = MIN(slice->end_ns, wait->end_ns);
		passed_ns += until_ns - slice->start_ns;
	}
	return passed_ns > SHORTEST_THROTTLE_NS ? until_ns : wait->start_ns;
}

/* It ran soon after its limit was renewed, and had waited longer than a turn would explain. */
static int64_t renewed_ns(const struct trace_index *history, const struct timeline *timeline,
			  const struct thread_interval *wait)
{
	const struct session_trace *trace = history->trace;
	bool realtime = wait->prio < PRIO_FIRST_NORMAL;
	int64_t from_ns =
		MAX(wait->end_ns - (realtime ? REALTIME_RESUMES_NS : LONGEST_TIME_SLICE_NS),
		    wait->start_ns + SHORTEST_THROTTLE_NS);

	for (size_t i = trace_index_find_event(history, from_ns);
	     i < history->count && history->events[i].time_ns < wait->end_ns; i++) {
		const struct trace_event *event = &history->events[i];
		struct slice under;

		if (event->kind != TRACE_HANDLER)
			continue;
		under = timeline->slices[timeline_find(timeline, event->time_ns)];
		under.holder = HOLDER_TASK;
		if ((throttling_ranks_below(&under, wait) ||
		     (!realtime && event->time_ns - wait->start_ns > LONGEST_TIME_SLICE_NS)) &&
		    trace->ends_throttling(trace->context, wait->tid, realtime, event->address))
			return event->time_ns;
	}
	return wait->start_ns;
}

int64_t throttling_end_ns(struct trace_index *history, const struct thread_interval *wait)
{
	const struct timeline *timeline = trace_index_of_cpu(history, wait->cpu)->timeline;
	int64_t passed_ns = passed_over_until_ns(timeline, wait);
	int64_t renewal_ns = renewed_ns(history, timeline, wait);

	return MAX(passed_ns, renewal_ns);
}
