#include "trace/shares.h"

#include <stdlib.h>

#include "sys/clock.h"
#include "tally/ranking.h"
#include "trace/families.h"

/* A child that started this long before the stall is not short-lived. */
#define OLDEST_CHILD_NS SECOND_NS

/* /proc/stat counts in ticks of this length, and was read soon after the trigger. */
#define STEAL_TICK_NS (10 * MILLISECOND_NS)
#define STEAL_READ_WITHIN_NS (50 * MILLISECOND_NS)

/* The ids of the time that is unaccounted. */
enum { NOT_TRACED, NO_INTERRUPTS };

/* The key of a share. */
struct owner {
	enum share_kind kind;
	enum holder_class class;
	int id;	    /* a thread, the head of a family, or the name of an interrupt */
	int family; /* as a bool, but without padding */
	enum relation relation;
};

struct owner_total {
	struct totals time; /* weight is nanoseconds */
	int64_t late_ns;
	int64_t realtime_ns;
	double middle_ns; /* of its pieces, by their lengths */
	int16_t prio;
	int share; /* its index in the breakdown */
};

struct share_totals {
	const struct walk *walk;
	struct incident *incident;
	int64_t steal_left_ns;
	int64_t backlog_ns; /* for so long real-time tasks have kept normal ones off the CPU */
	bool in_hogs_turn;
	struct families families;
	struct hashmap by_owner; /* struct owner_total */
	struct hashmap parts;	 /* by the id in by_owner, and a thread or handler: nanoseconds */
	struct hashmap names;	 /* of interrupts */
};

/* The interrupt, the task, its family or poor-perf itself: whoever had the CPU. */
static struct owner holder_of(struct share_totals *totals, const struct piece *piece)
{
	const struct session_trace *trace = totals->walk->index->trace;
	const struct slice *slice = &piece->slice;
	struct owner owner = { SHARE_TASK, .class = holder_class_of(trace, slice) };

	if (slice->holder >= HOLDER_IRQ) {
		owner.kind = slice->holder == HOLDER_IRQ ? SHARE_IRQ : SHARE_SOFTIRQ;
		owner.id = (int)hashmap_add(&totals->names, text_of(slice->name));
	} else if (owner.class == CLASS_INTERRUPTS) {
		/* An interrupt's thread has the negative of its tid, to be told from a name. */
		holder_is_interrupt_thread(trace, slice->tid, &owner.kind);
		owner.id = -slice->tid;
	} else if (owner.class == CLASS_SELF) {
		owner = (struct owner){ .kind = SHARE_SELF };
	} else {
		if (owner.class != CLASS_EXPECTED)
			owner.id = families_head(&totals->families, slice->tid,
						 owner.class == CLASS_REALTIME);
		owner.family = owner.id != 0;
		owner.id = owner.id ?: slice->tid;
		owner.relation = piece->relation;
	}
	return owner;
}

/* A long time without an event was stolen only if /proc/stat has counted that much steal. */
static bool take_steal(struct share_totals *totals, const struct piece *piece)
{
	int64_t ns = slice_ns(&piece->slice);

	if ((!piece->slice.silent && !piece->awaits_interrupt) || totals->steal_left_ns <= 0 ||
	    ns < STEAL_TICK_NS || ns - STEAL_TICK_NS > totals->steal_left_ns ||
	    piece->slice.end_ns - STEAL_READ_WITHIN_NS > totals->incident->stall.trigger_ns)
		return false;
	totals->steal_left_ns -= ns;
	return true;
}

static struct owner owner_of(struct share_totals *totals, const struct piece *piece)
{
	const struct walk *walk = totals->walk;
	struct owner owner = { .kind = piece->kind };

	if (piece->slice.holder == HOLDER_HOLE)
		owner.id = NOT_TRACED;
	else if (take_steal(totals, piece))
		owner.kind = SHARE_STEAL;
	else if (piece->kind == SHARE_UNACCOUNTED)
		owner.id = NO_INTERRUPTS;
	else if (piece->kind == SHARE_TASK)
		owner = holder_of(totals, piece);
	else if (piece->kind == SHARE_OWN ? stall_has_subject(&walk->stall) :
					    piece->slice.holder == HOLDER_NOBODY &&
						    walk->stall.source != SOURCE_HEARTBEAT)
		owner.id = walk->threads[piece->thread].tid;
	return owner;
}

/* The owner's thread or handler, other than head, that had the most time. It counts them too. */
static uint64_t largest_part(const struct share_totals *totals, uint32_t owner_id, int head,
			     int *count)
{
	uint64_t largest = 0, largest_ns = 0;

	*count = 0;
	for (uint32_t id = 0; id < totals->parts.count; id++) {
		uint64_t ns = ranking_totals(&totals->parts, id)->weight;
		uint64_t part[2];

		memcpy(part, hashmap_key(&totals->parts, id).bytes, sizeof(part));
		if (part[0] != owner_id || part[1] == (uint64_t)head)
			continue;
		++*count;
		if (ns > largest_ns) {
			largest = part[1];
			largest_ns = ns;
		}
	}
	return largest;
}

static void copy_known_name(const struct task_tree *tasks, int tid, int64_t time_ns, char *to,
			    size_t size)
{
	const char *name = task_tree_name_at(tasks, tid, time_ns);

	if (name[0])
		text_copy(text_of(name), to, size);
}

void shares_describe_task(const struct task_tree *tasks, const struct incident *incident, int tid,
			  int16_t prio, int64_t time_ns, struct suspect *task)
{
	const struct suspect *seen =
		incident->subject.tid == tid ? &incident->subject : incident_suspect(incident, tid);
	bool realtime = prio < PRIO_FIRST_NORMAL;

	if (seen)
		*task = *seen;
	if (prio != PRIO_UNKNOWN && policy_is_realtime(task->policy) != realtime)
		task->policy = POLICY_UNKNOWN;
	task->tid = tid;
	task->pid = task_tree_pid(tasks, tid);
	copy_known_name(tasks, tid, time_ns, task->thread, sizeof(task->thread));
	copy_known_name(tasks, task->pid, time_ns, task->comm, sizeof(task->comm));
	if (prio == PRIO_UNKNOWN)
		return;
	task->priority = realtime && prio >= 0 ? PRIO_FIRST_NORMAL - 1 - prio : 0;
	task->nice = realtime ? 0 : prio - PRIO_NICE_0;
	if (prio < 0)
		task->policy = POLICY_DEADLINE;
}

/* Children inherit their parent's policy, so it is taken from any child in the snapshot. */
static void describe_family(const struct share_totals *totals, uint32_t owner_id,
			    const struct owner *owner, struct verdict *holder)
{
	const struct incident *incident = totals->incident;
	int child = (int)largest_part(totals, owner_id, owner->id, &holder->children);

	copy_known_name(totals->families.tasks, child, NEVER_NS, holder->child,
			sizeof(holder->child));
	for (size_t i = 0; !holder->culprit.policy && i < incident->suspect_count; i++) {
		const struct suspect *suspect = &incident->suspects[i];

		if (policy_is_realtime(suspect->policy) == (owner->class == CLASS_REALTIME) &&
		    task_tree_descends(totals->families.tasks, suspect->tid, owner->id))
			holder->culprit.policy = suspect->policy;
	}
}

static void describe(const struct share_totals *totals, uint32_t id, const struct owner *owner,
		     struct share *share)
{
	const struct owner_total *total = hashmap_value(&totals->by_owner, id);
	const struct task_tree *tasks = totals->families.tasks;
	struct verdict *holder = &share->holder;
	struct text name = TEXT("");
	int handlers;

	share->expected = owner->class == CLASS_EXPECTED;
	share->realtime = owner->class == CLASS_REALTIME;
	share->relation = owner->relation;
	if (owner->id && owner->class != CLASS_INTERRUPTS && owner->kind != SHARE_UNACCOUNTED)
		shares_describe_task(tasks, totals->incident, owner->id, total->prio,
				     (int64_t)total->middle_ns, &holder->culprit);
	if (owner->family)
		describe_family(totals, id, owner, holder);
	if (owner->class == CLASS_INTERRUPTS) {
		name = owner->id < 0 ? text_of(task_tree_find(tasks, -owner->id)->name) :
				       hashmap_key(&totals->names, (size_t)owner->id);
		share->handler = largest_part(totals, id, 0, &handlers);
	} else if (owner->kind == SHARE_UNACCOUNTED) {
		name = owner->id == NOT_TRACED ? TEXT(SHARE_NOT_TRACED) : TEXT(SHARE_NO_INTERRUPTS);
	} else if (owner->kind == SHARE_TIMER && owner->id) {
		name = TEXT(SHARE_TIMER_SLACK);
	} else if (owner->kind == SHARE_THROTTLED && owner->id) {
		name = total->prio < 0		       ? TEXT(SHARE_DEADLINE_BUDGET) :
		       total->prio < PRIO_FIRST_NORMAL ? TEXT(SHARE_REALTIME_BUDGET) :
							 TEXT(SHARE_CPU_QUOTA);
	}
	text_copy(name, holder->name, sizeof(holder->name));
}

/* Beyond SHARES_NAMED, the tasks of a class share one line, as do the interrupts of a kind. */
static struct share *find_remainder(struct incident *incident, const struct owner *owner)
{
	bool realtime = owner->class == CLASS_REALTIME, expected = owner->class == CLASS_EXPECTED;
	struct share *share;

	for (share = incident->shares; share < incident->shares + incident->share_count; share++)
		if (share->others && share->kind == owner->kind && share->realtime == realtime &&
		    share->expected == expected)
			return share;
	share = incident_add_share(incident, owner->kind);
	share->realtime = realtime;
	share->expected = expected;
	return share;
}

static void make_shares(struct share_totals *totals)
{
	uint32_t *ids = ranking_sort(&totals->by_owner, ranking_by_weight, NULL);
	struct incident *incident = totals->incident;

	for (size_t rank = 0; rank < totals->by_owner.count; rank++) {
		struct owner_total *total = hashmap_value(&totals->by_owner, ids[rank]);
		struct share *share;
		struct owner owner;

		memcpy(&owner, hashmap_key(&totals->by_owner, ids[rank]).bytes, sizeof(owner));
		if (rank < SHARES_NAMED || !owner.class) {
			share = incident_add_share(incident, owner.kind);
			describe(totals, ids[rank], &owner, share);
		} else {
			share = find_remainder(incident, &owner);
			share->others++;
		}
		share->ns += (int64_t)total->time.weight;
		share->late_ns += total->late_ns;
		share->realtime_ns += total->realtime_ns;
		total->share = (int)(share - incident->shares);
	}
	free(ids);
}

static void add_span(struct incident *incident, struct span span, enum share_kind kind,
		     int owner_id)
{
	static const enum span_kind off_cpu[SHARE_KIND_COUNT] = { [SHARE_TIMER] = SPAN_TIMER,
								  [SHARE_THROTTLED] =
									  SPAN_THROTTLED,
								  [SHARE_BLOCKED] = SPAN_BLOCKED };

	span.kind = off_cpu[kind] ?: span.kind;
	span.share = owner_id;
	*MEMORY_PUSH(incident->spans, incident->span_count, incident->span_capacity) = span;
}

/* The work of normal tasks piles up behind a real-time one, and then keeps the subject waiting too.
 */
static void charge_late(struct share_totals *totals, enum holder_class class,
			struct owner_total *total, const struct slice *slice)
{
	int64_t ns = slice_ns(slice);
	int64_t queued_ns = class == CLASS_NORMAL ? MIN(ns, totals->backlog_ns) : 0;
	bool is_on_hog = class == CLASS_INTERRUPTS && totals->in_hogs_turn && !slice->raised;

	total->late_ns += ns;
	total->realtime_ns += is_on_hog ? ns : queued_ns;
	totals->backlog_ns += class == CLASS_REALTIME ? ns : -queued_ns;
}

/*
 * Whether the turn on the CPU that begins with this piece is of a real-time task that would have
 * made a stall by itself, while the interrupts that arrive on it would not have.
 */
static bool begins_hogs_turn(const struct walk *walk, const struct piece *first)
{
	const struct session_trace *trace = walk->index->trace;
	int64_t threshold_ns = walk->stall.source ? trace->miss_threshold_ns : trace->threshold_ns;
	int64_t own_ns = 0, interrupted_ns = 0;

	for (const struct piece *piece = first;
	     piece < walk->pieces + walk->count && piece->slice.tid == first->slice.tid; piece++) {
		enum holder_class class = walk_class_of(walk, piece);

		interrupted_ns =
			class == CLASS_INTERRUPTS ? interrupted_ns + slice_ns(&piece->slice) : 0;
		if (interrupted_ns > threshold_ns)
			return false;
		if (class == CLASS_REALTIME && piece->kind == SHARE_TASK && !piece->relation)
			own_ns += slice_ns(&piece->slice);
	}
	return own_ns > threshold_ns;
}

static void charge(struct share_totals *totals, const struct piece *piece)
{
	const struct slice *slice = &piece->slice;
	const struct owner owner = owner_of(totals, piece);
	uint32_t id = hashmap_add(&totals->by_owner, HASHMAP_KEY(owner));
	struct owner_total *total = hashmap_value(&totals->by_owner, id);
	const struct totals time = { .weight = (uint64_t)slice_ns(slice) };
	const uint64_t part[] = { id, owner.kind == SHARE_TASK ? (uint64_t)slice->tid :
								 slice->handler };

	total->prio = (int16_t)(total->time.weight ? MIN(total->prio, slice->prio) : slice->prio);
	totals_add(&total->time, time);
	total->middle_ns += ((double)slice->end_ns - (double)time.weight / 2 - total->middle_ns) *
			    (double)time.weight / (double)total->time.weight;
	if (piece->late)
		charge_late(totals, owner.class, total, slice);
	if (part[1])
		ranking_add(&totals->parts, HASHMAP_KEY(part), time);
	totals->incident->exact &= slice->holder != HOLDER_HOLE;
	add_span(totals->incident, holder_span(totals->walk->index->trace, slice), owner.kind,
		 (int)id);
}

const struct piece *shares_longest_piece(const struct walk *walk, const struct incident *incident,
					 int share, int thread)
{
	const struct piece *longest = NULL;

	for (size_t i = 0; i < walk->count; i++)
		if (incident->spans[i].share == share &&
		    (thread < 0 || walk->pieces[i].thread == thread) &&
		    (!longest || slice_ns(&walk->pieces[i].slice) > slice_ns(&longest->slice)))
			longest = &walk->pieces[i];
	return longest;
}

void shares_add(const struct walk *walk, struct incident *incident)
{
	const struct piece *end = walk->pieces + walk->count;
	struct stall *stall = &incident->stall;
	struct share_totals totals = {
		walk,
		incident,
		incident->load.steal_ns,
		.families = { walk->index->trace->tasks,
			      .born_after_ns = walk->pieces->slice.start_ns - OLDEST_CHILD_NS },
		.by_owner = HASHMAP_OF(struct owner_total),
	};

	for (const struct piece *piece = walk->pieces; piece < end; piece++) {
		enum holder_class class = walk_class_of(walk, piece);

		if ((class == CLASS_REALTIME || class == CLASS_NORMAL) &&
		    piece->relation != RELATION_AWAITED)
			families_add(&totals.families, piece->slice.tid, class == CLASS_REALTIME,
				     slice_ns(&piece->slice));
	}
	incident->exact = true;
	for (const struct piece *piece = walk->pieces; piece < end; piece++) {
		if (piece == walk->pieces || piece->slice.tid != piece[-1].slice.tid)
			totals.in_hogs_turn = begins_hogs_turn(walk, piece);
		charge(&totals, piece);
	}
	make_shares(&totals);
	for (size_t i = incident->span_count - walk->count; i < incident->span_count; i++) {
		const struct owner_total *total =
			hashmap_value(&totals.by_owner, (size_t)incident->spans[i].share);

		incident->spans[i].share = total->share;
	}
	stall->start_ns = walk->pieces->slice.start_ns;
	stall->end_ns = end[-1].slice.end_ns;
	stall->starved_ns =
		stall->end_ns - stall->start_ns - incident_share_ns(incident, SHARE_OWN);
	families_free(&totals.families);
	hashmap_free(&totals.by_owner);
	hashmap_free(&totals.parts);
	hashmap_free(&totals.names);
}
