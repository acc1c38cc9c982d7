#include "trace/misses.h"

#include "trace/delays.h"

struct search {
	const struct session_trace *trace;
	int64_t from_ns;
	int64_t to_ns;
	struct delays delays;
	struct delay longest;
};

static void add_interval(void *context, const struct thread_interval *interval, const char *name)
{
	delays_add(&((struct search *)context)->delays, interval, name);
}

static void compare_delay(void *context, const struct delay *delay, const char *name)
{
	struct search *search = context;
	const struct session_trace *trace = search->trace;

	(void)name;
	if (delay->late_ns > search->longest.late_ns && !delay->doubtful &&
	    delay->end_ns > search->from_ns && delay->start_ns < search->to_ns &&
	    !task_tree_descends(trace->tasks, delay->tid, trace->supervisor) &&
	    !task_tree_is_kernel_thread(trace->tasks, delay->tid))
		search->longest = *delay;
}

bool misses_find_longest(const struct trace_index *index, int64_t from_ns, int64_t to_ns,
			 struct stall *stall)
{
	struct search search = { index->trace, from_ns, to_ns,
				 .delays = { .report = compare_delay, .context = &search } };
	const struct delay *delay = &search.longest;

	trace_index_replay(index,
			   &(struct thread_states){ .visit = add_interval, .context = &search });
	delays_free(&search.delays);
	*stall = (struct stall){ delay->cpu,	 delay->start_ns,  to_ns, delay->end_ns,
				 delay->late_ns, delay->ongoing,   -1,	  -1,
				 SOURCE_LONGEST, .tid = delay->tid };
	return delay->tid;
}

/* A thread that has waited for a signal for a second has left its loop. */
static bool is_after_loop(const struct incident *incident)
{
	return incident->stall.withdrawn ||
	       (incident->link_count && incident->links[0].holder.wait == WAIT_SIGNAL &&
		incident->links[0].ns > ONGOING_NS / 2);
}

bool misses_is_refuted(const struct incident *incident, int64_t threshold_ns)
{
	enum stall_source source = incident->stall.source;
	int64_t late_ns = 0, expected_ns = 0;

	if (source == SOURCE_CYCLE)
		return is_after_loop(incident);
	if (source != SOURCE_THREAD && source != SOURCE_REALTIME_HEARTBEAT)
		return false;
	if (incident->link_count && incident->links[0].holder.wait < WAIT_MUTEX &&
	    !incident->links[0].may_be_lock)
		return true;
	for (size_t i = 0; i < incident->share_count; i++)
		*(incident->shares[i].expected ? &expected_ns : &late_ns) +=
			incident->shares[i].late_ns;
	return expected_ns && late_ns - expected_ns / BACKGROUND_PART <= threshold_ns;
}
