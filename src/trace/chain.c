#include "trace/chain.h"

#include <stdio.h>

#include "sys/clock.h"
#include "trace/shares.h"

/* A chain is worth showing from this part of the stall on. */
#define NOTABLE_PART 20

/* The most stacks of running code that are unwound for one stall. */
#define MOST_STACKS 32

/* A thread that has just got the CPU is still on its way out of the call in which it slept. */
#define RESUMING_NS (50 * MICROSECOND_NS)
#define RESUMING_PART 8

/* How far from an interrupt's piece to look for a piece of the thread that it interrupted. */
#define NEARBY_PIECES 8

static void describe_wait(struct incident *incident, const struct thread_interval *wait, int index,
			  enum stack_target target)
{
	(target == STACK_OF_LINK ? incident->links : incident->shares)[index].holder.wait =
		interval_wait_kind(wait);
	if (wait->has_stack)
		incident_use_stack(incident, (struct stack_use){ wait->start_ns, wait->tid, index,
								 target, .is_wait = true });
}

static bool is_behind_wait(const struct piece *piece)
{
	return piece->thread || piece->kind == SHARE_BLOCKED;
}

/* The share and walked thread that had most of the time in which the subject was blocked. */
struct root {
	int share;
	int thread;
	int64_t ns;
};

static struct root find_root(const struct walk *walk, const struct incident *incident)
{
	struct hashmap times = HASHMAP_OF(int64_t);
	struct root root = { 0 };

	for (size_t i = 0; i < walk->count; i++) {
		const struct piece *piece = &walk->pieces[i];
		const int key[] = { incident->spans[i].share, piece->thread };
		int64_t *ns;

		if (!is_behind_wait(piece))
			continue;
		ns = hashmap_entry(&times, HASHMAP_KEY(key));
		*ns += slice_ns(&piece->slice);
		if (*ns > root.ns)
			root = (struct root){ key[0], key[1], *ns };
	}
	hashmap_free(&times);
	return root;
}

/* For how long the subject was blocked on a path through that thread. */
static int64_t time_behind(const struct walk *walk, int thread)
{
	int64_t ns = 0;

	for (const struct piece *piece = walk->pieces; piece < walk->pieces + walk->count;
	     piece++) {
		int above = piece->thread;

		while (above > thread)
			above = walk->threads[above].waiter;
		if (above == thread && is_behind_wait(piece))
			ns += slice_ns(&piece->slice);
	}
	return ns;
}

static int add_link(const struct walk *walk, struct incident *incident, int thread,
		    enum share_kind kind)
{
	struct share *link = incident_add_link(incident, kind);

	link->late_ns = link->ns = time_behind(walk, thread);
	shares_describe_task(walk->index->trace->tasks, incident, walk->threads[thread].tid,
			     walk->threads[thread].prio, stall_middle_ns(&incident->stall),
			     &link->holder.culprit);
	return (int)incident->link_count - 1;
}

/* Adds a link for the subject, and for each blocked thread between the subject and that thread. */
static void add_waiters(const struct walk *walk, struct incident *incident, int thread)
{
	for (int depth = 1; depth <= walk->threads[thread].depth; depth++) {
		const struct walked_thread *waker = &walk->threads[thread];

		while (waker->depth > depth)
			waker = &walk->threads[waker->waiter];
		describe_wait(incident, waker->wait,
			      add_link(walk, incident, waker->waiter, SHARE_BLOCKED),
			      STACK_OF_LINK);
	}
}

static void name_waking_interrupt(const struct walk *walk, const struct thread_interval *wait,
				  struct verdict *link)
{
	struct timeline timeline;
	const struct slice *slice;

	if (wait->waker != WAKER_INTERRUPT)
		return;
	timeline = trace_index_of_cpu(walk->index, wait->waker_cpu);
	slice = &timeline.slices[timeline_find(timeline, wait->end_ns)];
	if (slice->holder >= HOLDER_IRQ && !wait->by_timer)
		snprintf(link->name, sizeof(link->name), "%s %s",
			 slice->holder == HOLDER_IRQ ? "irq" : "softirq", slice->name);
}

static void add_links(const struct walk *walk, struct incident *incident, struct root root)
{
	const struct walked_thread *last = &walk->threads[root.thread];
	const struct piece *piece = shares_longest_piece(walk, incident, root.share, root.thread);
	const struct share share = incident->shares[root.share];
	bool its_own = share.holder.culprit.tid == last->tid;
	struct share *link;
	int index;

	add_waiters(walk, incident, root.thread);
	index = add_link(walk, incident, root.thread, its_own ? share.kind : SHARE_TASK);
	if (share.kind == SHARE_BLOCKED) {
		describe_wait(incident, piece->wait, index, STACK_OF_LINK);
		name_waking_interrupt(walk, piece->wait, &incident->links[index].holder);
	}
	if (last->wait && last->wait->waker_has_stack &&
	    (share.kind != SHARE_BLOCKED || !piece->wait->has_stack))
		incident_use_stack(incident, (struct stack_use){ last->wait->end_ns, last->tid,
								 index, .target = STACK_OF_LINK });
	if (its_own)
		return;
	link = incident_add_link(incident, share.kind);
	*link = share;
	link->late_ns = link->ns = root.ns;
}

/* The share in which the thread that an interrupt arrived on was running; or -1. */
static int interrupted_share(const struct walk *walk, const struct incident *incident, size_t at,
			     int tid)
{
	for (size_t distance = 0; walk->pieces[at].slice.tid == tid && distance <= NEARBY_PIECES;
	     distance++) {
		size_t i = distance % 2 ? at + distance / 2 + 1 : at - distance / 2;

		if (i < walk->count && walk->pieces[i].slice.tid == tid &&
		    walk->pieces[i].slice.holder == HOLDER_TASK &&
		    (walk->pieces[i].kind == SHARE_TASK || walk->pieces[i].kind == SHARE_OWN))
			return incident->spans[i].share;
	}
	return -1;
}

static bool is_resuming(const struct walk *walk, size_t at, const struct share *share)
{
	int64_t ran_ns = 0, least_ns = MIN(RESUMING_NS, share->ns / RESUMING_PART);

	for (size_t i = at; i--;) {
		ran_ns += slice_ns(&walk->pieces[i].slice);
		if (walk->pieces[i].slice.tid != walk->pieces[at].slice.tid)
			return ran_ns - slice_ns(&walk->pieces[i].slice) < least_ns;
		if (ran_ns >= least_ns)
			return false;
	}
	return walk->stall.source == SOURCE_REALTIME_HEARTBEAT;
}

/* A stack that was taken in an interrupt is a sample of whoever had the CPU. */
static void use_running_stacks(const struct walk *walk, struct incident *incident)
{
	const struct trace_index *index = walk->index;
	int64_t spacing_ns = stall_length_ns(&incident->stall) / MOST_STACKS, next_ns = 0;
	size_t at = 0;

	for (size_t i = trace_index_find_event(index, incident->stall.start_ns);
	     i < index->count && index->events[i]->time_ns < incident->stall.end_ns; i++) {
		const struct trace_event *event = index->events[i];
		int share;

		if (!event->has_stack || !event->in_interrupt || event->time_ns < next_ns)
			continue;
		while (walk->pieces[at].slice.end_ns <= event->time_ns)
			at++;
		share = interrupted_share(walk, incident, at, event->tid);
		if (share < 0 || incident->shares[share].others ||
		    is_resuming(walk, at, &incident->shares[share]))
			continue;
		incident_use_stack(incident, (struct stack_use){ event->time_ns, event->tid, share,
								 .in_interrupt = true });
		next_ns = event->time_ns + spacing_ns;
	}
}

void chain_add(const struct walk *walk, struct incident *incident)
{
	const struct root root = find_root(walk, incident);

	for (int share = 0; share < (int)incident->share_count; share++)
		if (incident->shares[share].kind == SHARE_BLOCKED)
			describe_wait(incident,
				      shares_longest_piece(walk, incident, share, -1)->wait, share,
				      STACK_OF_SHARE);
	if (root.ns && time_behind(walk, 0) >= stall_length_ns(&incident->stall) / NOTABLE_PART)
		add_links(walk, incident, root);
	use_running_stacks(walk, incident);
}
