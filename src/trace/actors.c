#include "trace/actors.h"

#include "sys/clock.h"
#include "tally/ranking.h"
#include "trace/quotas.h"
#include "trace/shares.h"
#include "trace/throttling.h"

/* A share is worth an actor from this part of the stall on. */
#define NOTABLE_PART 10

#define MOST_STACKS 12

/* The kernel's default for the real-time budget and for the fair server. */
#define REALTIME_PERIOD_NS SECOND_NS

/* I/O that was submitted so many times a wait's length before the wait may still be ahead of it. */
#define IO_REACH 2

/* Another's I/O is in the way if there is this much of it, and so many times the waiter's own. */
#define LEAST_SECTORS 2048
#define SECTORS_RATIO 4

/* A sender is seen at a few ticks only if it is looked at for so long before and after. */
#define SENDING_NS (30 * MILLISECOND_NS)

#define SIGNALLING_NS SECOND_NS
#define FORKING_NS (2 * SECOND_NS)

/* From an interrupt's entry to the first event in it that has a stack. */
#define HANDLING_NS (200 * MICROSECOND_NS)

struct search {
	const struct walk *walk;
	struct trace_index *index;
	struct incident *incident;
	int number; /* of the share */
	struct share *share;
	const struct piece *longest; /* of the share */
};

#define FOR_EACH_EVENT(event, index, time)                                                         \
	for (const struct trace_event *const *                                                     \
		     at_ = (index)->events + trace_index_find_event(index, (time).from_ns),        \
		    *(event);                                                                      \
	     at_ < (index)->events + (index)->count &&                                             \
	     ((event) = *at_)->time_ns <= (time).until_ns;                                         \
	     at_++)

static struct time_range instant(int64_t time_ns)
{
	return (struct time_range){ time_ns, time_ns };
}

/* The thread's interval that holds the instant; or a zeroed one. */
static struct thread_interval interval_at(const struct trace_index *index, int tid, int64_t time_ns)
{
	const struct intervals list = trace_index_of_thread(index, tid, time_ns);

	return list.count && list.intervals->start_ns <= time_ns ?
		       *list.intervals :
		       (struct thread_interval){ .prio = PRIO_UNKNOWN };
}

/* Stacks in interrupts come at an even pace, so only they show where running time went. */
static void use_stacks(const struct search *search, const struct share *actor, bool only_interrupts)
{
	int64_t spacing_ns = (actor->acted.until_ns - actor->acted.from_ns) / MOST_STACKS;
	int64_t next_ns = 0;

	FOR_EACH_EVENT (event, search->index, actor->acted) {
		bool in_interrupt = event->in_interrupt && !event->by_task;

		if (event->tid != actor->holder.culprit.tid || !event->has_stack ||
		    event->time_ns < next_ns || (only_interrupts && !in_interrupt))
			continue;
		incident_use_stack(search->incident,
				   (struct stack_use){ event->time_ns, event->tid,
						       (int)(actor - search->incident->actors),
						       STACK_OF_ACTOR,
						       .in_interrupt = in_interrupt });
		next_ns = event->time_ns + spacing_ns;
	}
}

static struct share *add_actor(const struct search *search, enum act act, int tid,
			       struct time_range time)
{
	int64_t middle_ns = time.from_ns + (time.until_ns - time.from_ns) / 2;
	struct share *actor = incident_add_actor(search->incident, act);

	actor->of_share = search->number;
	actor->acted = time;
	shares_describe_task(search->index->trace->tasks, search->incident, tid,
			     interval_at(search->index, tid, middle_ns).prio, middle_ns,
			     &actor->holder.culprit);
	use_stacks(search, actor, act == ACT_SPENT || act == ACT_SENT || act == ACT_RAISED);
	return actor;
}

/* What each thread did, and between which times. */
struct doing {
	struct totals totals; /* weight is the amount */
	struct time_range time;
	int tid;
};

static void add_doing(struct hashmap *doings, int tid, int64_t amount, struct time_range time)
{
	struct doing *doing = hashmap_entry(doings, HASHMAP_KEY(tid));

	doing->tid = tid;
	totals_add(&doing->totals, (struct totals){ 1, (uint64_t)MAX(amount, 0) });
	time_range_add(&doing->time, time);
}

/* Frees the doings. Zeroed if there are none. */
static struct doing take_most(struct hashmap *doings)
{
	struct doing most = { 0 };

	for (size_t id = 0; id < doings->count; id++) {
		const struct doing *doing = hashmap_value(doings, id);

		if (doing->totals.weight > most.totals.weight)
			most = *doing;
	}
	hashmap_free(doings);
	return most;
}

static void find_quota_spender(const struct search *search, const struct thread_interval *wait)
{
	bool was_renewed;
	const struct spending spending =
		quotas_find_spending(search->index, wait->tid, wait->start_ns,
				     throttling_end_ns(search->index, wait, &was_renewed));
	struct verdict *holder = &search->share->holder;

	if (!spending.limit)
		return;
	memcpy(holder->limited_cgroup, spending.limit->cgroup, sizeof(holder->limited_cgroup));
	holder->quota_us = spending.limit->quota_us;
	holder->period_us = spending.limit->period_us;

	/* With less, most of the quota went where the trace did not see it. */
	if (spending.part > 0.5)
		add_actor(search, ACT_SPENT, spending.spender, spending.time);
}

/* Only the real-time budget lets a CPU idle, and only it is renewed by a timer of its own. */
static bool is_fair_server(const struct search *search, const struct thread_interval *wait)
{
	const struct session_trace *trace = search->index->trace;
	const struct time_range time = { wait->start_ns - REALTIME_PERIOD_NS / 10, wait->end_ns };
	bool has_started = false;

	FOR_EACH_EVENT (event, search->index, time) {
		struct text handler;

		if (event->kind == TRACE_SWITCH && event->cpu == wait->cpu && !event->other_tid &&
		    event->time_ns >= wait->start_ns)
			return false;
		if (event->kind != TRACE_HANDLER)
			continue;
		handler = text_of(trace->function_at(trace->context, event->address));
		if (text_is(handler, REALTIME_PERIOD_TIMER) && event->time_ns > wait->start_ns)
			return false;
		has_started |= text_is(handler, DEADLINE_TIMER);
	}
	return has_started;
}

static void find_budget_spender(const struct search *search, const struct thread_interval *wait)
{
	const struct timeline timeline = trace_index_of_cpu(search->index, wait->cpu);
	struct hashmap doings = HASHMAP_OF(struct doing);
	struct doing most;

	for (size_t i = timeline_find(timeline, wait->start_ns - REALTIME_PERIOD_NS);
	     i < timeline.count && timeline.slices[i].start_ns < wait->start_ns; i++) {
		const struct slice *slice = &timeline.slices[i];

		if (slice->holder == HOLDER_TASK && slice->prio < PRIO_FIRST_NORMAL)
			add_doing(&doings, slice->tid, slice_ns(slice),
				  (struct time_range){ slice->start_ns, slice->end_ns });
	}
	most = take_most(&doings);
	if (most.tid > 0)
		add_actor(search, ACT_SPENT, most.tid, most.time);
	if (is_fair_server(search, wait))
		search->share->holder.work = WORK_FAIR_SERVER;
}

static void find_spender(const struct search *search)
{
	const struct slice *slice = &search->longest->slice;
	const struct thread_interval wait = interval_at(search->index, slice->tid, slice->start_ns);
	struct thread_interval before;

	if (wait.state != THREAD_RUNNABLE)
		return;
	if (wait.prio >= PRIO_FIRST_NORMAL) {
		find_quota_spender(search, &wait);
	} else if (wait.prio >= 0) {
		find_budget_spender(search, &wait);
	} else {
		before = interval_at(search->index, wait.tid, wait.start_ns - 1);
		if (before.state == THREAD_RUNNING)
			add_actor(search, ACT_SPENT, wait.tid,
				  (struct time_range){ before.start_ns, before.end_ns });
	}
}

static bool was_walked(const struct walk *walk, int tid)
{
	for (size_t i = 0; i < walk->thread_count; i++)
		if (walk->threads[i].tid == tid)
			return true;
	return false;
}

static void find_disk_user(const struct search *search)
{
	const struct thread_interval *wait = search->longest->wait;
	const struct stall *stall = &search->incident->stall;
	const struct time_range own = { stall->start_ns - MILLISECOND_NS, stall->end_ns };
	const struct time_range ahead = { wait->start_ns - IO_REACH * interval_ns(wait),
					  wait->end_ns };
	struct hashmap devices = { 0 }, doings = HASHMAP_OF(struct doing);
	uint64_t own_sectors = 0;
	struct doing most;

	FOR_EACH_EVENT (event, search->index, own)
		if (event->kind == TRACE_IO && was_walked(search->walk, event->tid))
			hashmap_add(&devices, HASHMAP_KEY(event->device));
	FOR_EACH_EVENT (event, search->index, ahead) {
		if (event->kind != TRACE_IO || event->tid <= 0 ||
		    hashmap_find(&devices, HASHMAP_KEY(event->device)) == HASHMAP_ABSENT)
			continue;
		if (event->tid == stall->tid || event->tid == wait->tid)
			own_sectors += (uint64_t)MAX(event->sectors, 0);
		else
			add_doing(&doings, event->tid, event->sectors,
				  (struct time_range){ event->time_ns, wait->end_ns });
	}
	most = take_most(&doings);
	if (most.totals.weight >= MAX(LEAST_SECTORS, SECTORS_RATIO * own_sectors))
		add_actor(search, ACT_IO, most.tid, most.time);
	hashmap_free(&devices);
}

/* The thread that woke another at that instant; or 0. */
static int waker_at(const struct trace_index *index, int tid, int64_t time_ns)
{
	FOR_EACH_EVENT (event, index, instant(time_ns))
		if (event->kind == TRACE_WAKING && event->other_tid == tid && !event->in_interrupt)
			return MAX(event->tid, 0);
	return 0;
}

/* The freezer of cgroup v2 wakes a sleeping thread, for it to stop. */
static bool woke_to_freeze(const struct trace_index *index, const struct thread_interval *stop,
			   int tid)
{
	const struct thread_interval ran = interval_at(index, stop->tid, stop->start_ns - 1);
	const struct thread_interval waited = interval_at(index, stop->tid, ran.start_ns - 1);

	return stop->frozen && waker_at(index, stop->tid, waited.start_ns) == tid;
}

static void find_stopper(const struct search *search)
{
	const struct thread_interval *stop = search->longest->wait;
	const struct task_tree *tasks = search->index->trace->tasks;
	const struct time_range before = { stop->start_ns - SIGNALLING_NS, stop->start_ns };
	const struct trace_event *signal = NULL;
	int resumer = waker_at(search->index, stop->tid, stop->end_ns);

	FOR_EACH_EVENT (event, search->index, before)
		if (event->kind == TRACE_STOP && !event->in_interrupt && event->tid > 0 &&
		    task_tree_pid(tasks, event->other_tid) == task_tree_pid(tasks, stop->tid))
			signal = event;
	if (signal && !stop->frozen)
		add_actor(search, ACT_STOPPED, signal->tid, instant(signal->time_ns));
	else if (resumer)
		add_actor(search,
			  woke_to_freeze(search->index, stop, resumer) ? ACT_FROZE : ACT_RESUMED,
			  resumer, instant(stop->end_ns));
}

static void find_raiser(const struct search *search)
{
	struct hashmap doings = HASHMAP_OF(struct doing);
	enum share_kind kind;
	struct doing most;

	for (size_t i = 0; i < search->walk->count; i++) {
		const struct piece *piece = &search->walk->pieces[i];
		const struct slice *slice = &piece->slice;

		if (search->incident->spans[i].share == search->number && slice->raised &&
		    piece->late)
			add_doing(&doings, slice->tid, slice_ns(slice),
				  (struct time_range){ slice->start_ns, slice->end_ns });
	}
	most = take_most(&doings);
	if ((int64_t)most.totals.weight > search->share->late_ns / 2 &&
	    !holder_is_interrupt_thread(search->index->trace, most.tid, &kind))
		add_actor(search, ACT_RAISED, most.tid, most.time);
}

static void find_sender(const struct search *search)
{
	const struct stall *stall = &search->incident->stall;
	const struct time_range during = { stall->start_ns - MILLISECOND_NS, stall->end_ns };
	struct hashmap doings = HASHMAP_OF(struct doing);
	uint64_t sent = 0;
	struct doing most;

	FOR_EACH_EVENT (event, search->index, during) {
		if (event->kind != TRACE_IPI || event->other_cpu != search->longest->slice.cpu ||
		    event->address != search->share->handler)
			continue;
		add_doing(&doings, event->tid, 1, instant(event->time_ns));
		sent++;
	}
	most = take_most(&doings);
	if (most.tid > 0 && most.totals.weight > sent / 2)
		add_actor(search, ACT_SENT, most.tid,
			  (struct time_range){ most.time.from_ns - SENDING_NS,
					       most.time.until_ns + SENDING_NS });
}

/* The parent of a vfork, as posix_spawn is, waits for its child. No memory is copied. */
static bool is_vfork(const struct trace_index *index, const struct trace_event *birth)
{
	const struct intervals list = trace_index_of_thread(index, birth->tid, birth->time_ns);

	for (size_t i = 0; i < list.count; i++)
		if (list.intervals[i].state >= THREAD_ASLEEP)
			return list.intervals[i].state == THREAD_UNINTERRUPTIBLE &&
			       list.intervals[i].waker == birth->other_tid;
	return false;
}

static void find_forker(const struct search *search)
{
	const struct task_tree *tasks = search->index->trace->tasks;
	const struct stall *stall = &search->incident->stall;
	const struct time_range before = { stall->start_ns - FORKING_NS, stall->end_ns };
	const struct trace_event *birth = NULL;

	FOR_EACH_EVENT (event, search->index, before)
		if (event->is_new &&
		    task_tree_pid(tasks, event->tid) == task_tree_pid(tasks, stall->tid) &&
		    task_tree_find(tasks, event->other_tid)->pid == event->other_tid &&
		    !is_vfork(search->index, event))
			birth = event;
	if (birth)
		add_actor(search, ACT_FORKED, birth->tid, instant(birth->time_ns));
}

/* A late interrupt finds the CPU where the kernel turned interrupts on again, if they were off. */
static void look_at_late_timer(const struct search *search)
{
	const struct slice *slice = &search->longest->slice;
	const struct timeline timeline = trace_index_of_cpu(search->index, slice->cpu);
	const struct time_range handling = { slice->end_ns, slice->end_ns + HANDLING_NS };

	search->share->longest_ns = slice_ns(slice);
	search->share->idle_state = slice->tid ? -1 : 0;
	FOR_EACH_EVENT (event, search->index,
			instant(timeline.slices[timeline_find(timeline, slice->start_ns)].start_ns))
		if (event->kind == TRACE_IDLE && event->cpu == slice->cpu && !slice->tid)
			search->share->idle_state = event->idle_state;
	FOR_EACH_EVENT (event, search->index, handling) {
		if (event->cpu != slice->cpu)
			continue;
		if (slice->tid <= 0 || event->tid != slice->tid || event->kind == TRACE_LEAVE)
			return;
		if (event->has_stack && event->in_interrupt) {
			add_actor(search, ACT_RAN, slice->tid, instant(event->time_ns));
			return;
		}
	}
}

static void find_actor(const struct search *search)
{
	const struct share *share = search->share;
	const struct piece *piece = search->longest;

	if (share->kind == SHARE_THROTTLED && share->holder.culprit.tid > 0)
		find_spender(search);
	else if (share->kind == SHARE_BLOCKED && piece->wait->stopped)
		find_stopper(search);
	else if (share->kind == SHARE_BLOCKED && piece->wait->state == THREAD_UNINTERRUPTIBLE)
		find_disk_user(search);
	else if (share->kind == SHARE_SOFTIRQ)
		find_raiser(search);
	else if (share->kind == SHARE_IRQ && share->handler)
		find_sender(search);
	else if (share->kind == SHARE_OWN && stall_includes_work(&search->incident->stall))
		find_forker(search);
	else if (share->kind == SHARE_TIMER && piece->slice.holder == HOLDER_TASK)
		look_at_late_timer(search);
}

void actors_add(const struct walk *walk, struct incident *incident)
{
	for (int number = 0; number < (int)incident->share_count; number++) {
		struct share *share = &incident->shares[number];

		if (!share->others &&
		    share->late_ns >= stall_length_ns(&incident->stall) / NOTABLE_PART)
			find_actor(&(struct search){
				walk, walk->index, incident, number, share,
				shares_longest_piece(walk, incident, number, -1) });
	}
}
