#include "trace/misses.h"

#include "trace/chain.h"
#include "trace/delays.h"
#include "trace/extent.h"

static int16_t prio_of(const struct suspect *task)
{
	if (task->policy == POLICY_UNKNOWN)
		return PRIO_UNKNOWN;
	if (task->policy == POLICY_DEADLINE)
		return -1;
	return (int16_t)(task->priority > 0 ? PRIO_FIRST_NORMAL - 1 - task->priority :
					      PRIO_NICE_0 + task->nice);
}

static struct owner owner_of(struct share_totals *accounts, const struct walk *walk,
			     const struct piece *piece)
{
	const struct slice *slice = &piece->slice;
	struct owner owner = { .kind = piece->kind };

	if (piece->kind == SHARE_UNACCOUNTED) {
		owner.id = slice->holder == HOLDER_HOLE ? NOT_TRACED : NO_INTERRUPTS;
	} else if (piece->kind == SHARE_TASK) {
		owner = shares_holder(accounts, piece->trace, slice);
		owner.relation = owner.kind == SHARE_TASK ? piece->relation : RELATION_NONE;
	} else if (slice->holder == HOLDER_NOBODY ||
		   (piece->kind == SHARE_OWN && stall_has_subject(walk->stall))) {
		owner.id = walk->threads[piece->thread].tid;
	}
	return owner;
}

static void charge_pieces(const struct walk *walk, struct incident *incident)
{
	const struct piece *end = walk->pieces + walk->count;
	struct share_totals accounts;

	shares_init(&accounts, walk->history->trace->tasks, incident, walk->pieces->slice.start_ns);
	for (const struct piece *piece = walk->pieces; piece < end; piece++)
		if (piece->kind == SHARE_TASK && piece->relation != RELATION_AWAITED)
			shares_note_task(&accounts, piece->trace, &piece->slice);
	for (const struct piece *piece = walk->pieces; piece < end; piece++)
		shares_charge(&accounts, piece->trace, &piece->slice,
			      owner_of(&accounts, walk, piece), piece->late);
	shares_finish(&accounts, walk->pieces->slice.start_ns, incident->stall.end_ns);
}

/* The CPU on which the subject spent its longest interval, or from which it went into that. */
static int cpu_of_subject(const struct trace_index *history, const struct stall *stall)
{
	const struct intervals list = trace_index_of_thread(history, stall->tid, stall->start_ns);
	int64_t longest_ns = 0;
	int cpu = -1;

	for (size_t i = 0; i < list.count && list.intervals[i].start_ns < stall->end_ns; i++) {
		const struct thread_interval *interval = &list.intervals[i];
		int64_t ns = MIN(interval->end_ns, stall->end_ns) -
			     MAX(interval->start_ns, stall->start_ns);

		if (ns > longest_ns) {
			longest_ns = ns;
			cpu = interval->cpu;
		}
	}
	return cpu;
}

void misses_explain(struct trace_index *history, struct incident *incident)
{
	const struct stall stall = incident->stall;
	struct walk walk = { history, &stall, .subject_prio = prio_of(&incident->subject) };

	walk_stall(&walk);
	shares_describe_task(history->trace->tasks, incident, stall.tid, walk.threads[0].prio,
			     &incident->subject);
	if (stall.cpu < 0)
		incident->stall.cpu = cpu_of_subject(history, &stall);
	if (walk.count) {
		charge_pieces(&walk, incident);
		chain_add(&walk, incident);
	}
	walk_free(&walk);
}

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

bool misses_find_longest(const struct trace_index *history, int64_t from_ns, int64_t to_ns,
			 struct stall *stall)
{
	struct search search = { history->trace, from_ns, to_ns,
				 .delays = { .report = compare_delay, .context = &search } };
	const struct delay *delay = &search.longest;

	trace_index_replay(history,
			   &(struct thread_states){ .visit = add_interval, .context = &search });
	delays_free(&search.delays);
	*stall = (struct stall){ delay->cpu,	 delay->start_ns, to_ns, delay->end_ns,
				 delay->late_ns, delay->ongoing,  -1,	 -1,
				 SOURCE_LONGEST, delay->tid };
	return delay->tid;
}

bool misses_is_refuted(const struct incident *incident, int64_t threshold_ns)
{
	enum stall_source source = incident->stall.source;
	int64_t late_ns = 0, expected_ns = 0;

	if (source != SOURCE_THREAD && source != SOURCE_REALTIME_HEARTBEAT)
		return false;
	if (incident->link_count && incident->links[0].holder.wait < WAIT_MUTEX)
		return true;
	for (size_t i = 0; i < incident->share_count; i++)
		*(incident->shares[i].expected ? &expected_ns : &late_ns) +=
			incident->shares[i].late_ns;
	return expected_ns && late_ns - expected_ns / BACKGROUND_PART <= threshold_ns;
}
