#include "analysis/attribution.h"

#include <stdlib.h>

#include "analysis/families.h"
#include "analysis/ranking.h"
#include "sys/clock.h"

/* An idle CPU takes less than this to get round to a thread that it may run. */
#define LONGEST_IDLE_EXIT_NS MILLISECOND_NS

/* /proc/stat counts in ticks of this length, and was read soon after the trigger. */
#define STEAL_TICK_NS (10 * MILLISECOND_NS)
#define STEAL_READ_WITHIN_NS (50 * MILLISECOND_NS)

/* A child that started this long before the stall is not short-lived. */
#define OLDEST_CHILD_NS SECOND_NS

/* How much of the timeline is kept before and after the stall. */
#define MARGIN_PART 8

/* The key of a share. */
struct owner {
	enum share_kind kind;
	enum holder_class class;
	int id;	    /* a thread, the head of a family, or the name of an interrupt */
	int family; /* as a bool, but without padding */
};

/* The value. */
struct account {
	struct totals totals; /* weight is nanoseconds */
	int64_t late_ns;
	int16_t prio;
	int share; /* its index in the breakdown */
};

struct attribution {
	const struct cpu_trace *trace;
	const struct extent *extent;
	struct incident *incident;
	struct families families;
	struct hashmap accounts; /* by struct owner */
	struct hashmap parts;	 /* by account, and thread or handler: nanoseconds */
	int64_t steal_left_ns;
};

/* The ids of the time that has no holder. */
enum { NOT_TRACED, NO_INTERRUPTS };

/* Only the kernel's own account can say that time without any event was stolen. */
static bool take_steal(struct attribution *attribution, const struct slice *slice)
{
	int64_t ns = slice_ns(slice);

	if (ns < STEAL_TICK_NS || ns > attribution->steal_left_ns + STEAL_TICK_NS ||
	    attribution->steal_left_ns <= 0 ||
	    slice->end_ns > attribution->incident->stall.trigger_ns + STEAL_READ_WITHIN_NS)
		return false;
	attribution->steal_left_ns -= ns;
	return true;
}

static struct owner interrupt_owner(const struct cpu_trace *trace, const struct slice *slice)
{
	struct owner owner = { slice->holder == HOLDER_IRQ ? SHARE_IRQ : SHARE_SOFTIRQ,
			       CLASS_INTERRUPTS, (int)slice->name, false };

	/* A thread has the negative of its id, to be told from a name. */
	if (slice->holder == HOLDER_TASK && holder_is_interrupt_thread(trace, slice, &owner.kind))
		owner.id = -slice->tid;
	return owner;
}

static enum share_kind idle_kind(const struct slice *slice)
{
	if (slice->tid || !slice_is_late(slice))
		return SHARE_OWN;
	if (slice->subject == SUBJECT_RUNNABLE && !slice->silent &&
	    slice->start_ns - slice->woken_ns > LONGEST_IDLE_EXIT_NS)
		return SHARE_THROTTLED;
	return SHARE_TIMER;
}

static struct owner owner_of(struct attribution *attribution, const struct slice *slice)
{
	enum holder_class class = holder_class_of(attribution->trace, slice);
	bool eventless = slice->silent || slice->subject == SUBJECT_OVERDUE;
	struct owner owner = { SHARE_TASK, class, slice->tid, false };

	if (class == CLASS_HOLE)
		return (struct owner){ .kind = SHARE_UNACCOUNTED, .id = NOT_TRACED };
	if (eventless && take_steal(attribution, slice))
		return (struct owner){ .kind = SHARE_STEAL };
	if (class == CLASS_INTERRUPTS)
		return interrupt_owner(attribution->trace, slice);
	if (class == CLASS_NONE || slice->subject == SUBJECT_OVERDUE)
		return (struct owner){ .kind = class ? SHARE_TIMER : idle_kind(slice) };
	if (slice->silent)
		return (struct owner){ .kind = SHARE_UNACCOUNTED, .id = NO_INTERRUPTS };

	/* While the subject slept by choice, a normal task was in nobody's way. */
	if (!slice_is_late(slice) && slice->prio >= PRIO_FIRST_NORMAL &&
	    !extent_is_blocked_by(attribution->extent, class, slice))
		return (struct owner){ .kind = SHARE_OWN };
	if (class == CLASS_SELF)
		return (struct owner){ .kind = SHARE_SELF };
	if (class != CLASS_EXPECTED)
		owner.family =
			families_head(&attribution->families, slice->tid, class == CLASS_REALTIME);
	if (owner.family) {
		owner.id = owner.family;
		owner.family = true;
	}
	return owner;
}

static uint32_t charge(struct attribution *attribution, const struct slice *slice)
{
	const struct owner owner = owner_of(attribution, slice);
	uint32_t id = hashmap_add(&attribution->accounts, HASHMAP_KEY(owner));
	struct account *account = hashmap_value(&attribution->accounts, id);
	const struct totals time = { .weight = (uint64_t)slice_ns(slice) };
	const uint64_t part[] = { id, owner.kind == SHARE_TASK ? (uint64_t)slice->tid :
								 slice->handler };

	account->prio =
		(int16_t)(account->totals.weight ? MIN(account->prio, slice->prio) : slice->prio);
	totals_add(&account->totals, time);

	/* What we do about a stall can lengthen it, and is never its cause. */
	if (slice_is_late(slice) &&
	    (owner.kind != SHARE_SELF || slice->start_ns < attribution->incident->stall.trigger_ns))
		account->late_ns += slice_ns(slice);
	if (part[1])
		ranking_add(&attribution->parts, HASHMAP_KEY(part), time);
	return id;
}

/* The account's thread or handler that had the most time; and how many others it has. */
static uint64_t largest_part(const struct attribution *attribution, uint32_t account, int head,
			     int *count)
{
	uint64_t largest = 0, largest_ns = 0;

	*count = 0;
	for (uint32_t id = 0; id < attribution->parts.count; id++) {
		uint64_t ns = ranking_totals(&attribution->parts, id)->weight;
		uint64_t part[2];

		memcpy(part, hashmap_key(&attribution->parts, id).bytes, sizeof(part));
		if (part[0] != account || part[1] == (uint64_t)head)
			continue;
		++*count;
		if (ns > largest_ns) {
			largest = part[1];
			largest_ns = ns;
		}
	}
	return largest;
}

static void copy_known_name(const struct task_tree *tasks, int tid, char *to, size_t size)
{
	const char *name = task_tree_find(tasks, tid)->name;

	if (name[0])
		text_copy(text_of(name), to, size);
}

/* The trace tells the priority, and only the snapshot the policy and the cgroup. */
static void describe_task(const struct attribution *attribution, int tid, int16_t prio,
			  struct suspect *task)
{
	const struct task_tree *tasks = attribution->trace->tasks;
	const struct suspect *seen = incident_suspect(attribution->incident, tid);
	bool realtime = prio < PRIO_FIRST_NORMAL;

	if (seen)
		*task = *seen;
	if (policy_is_realtime(task->policy) != realtime)
		task->policy = POLICY_UNKNOWN;
	task->tid = tid;
	task->pid = task_tree_pid(tasks, tid);
	copy_known_name(tasks, tid, task->thread, sizeof(task->thread));
	copy_known_name(tasks, task->pid, task->comm, sizeof(task->comm));
	if (prio == PRIO_UNKNOWN)
		return;
	task->priority = realtime && prio >= 0 ? PRIO_FIRST_NORMAL - 1 - prio : 0;
	task->nice = realtime ? 0 : prio - PRIO_NICE_0;
	if (prio < 0)
		task->policy = POLICY_DEADLINE;
}

/* Children have their parent's policy, so any of them that the snapshot has will do. */
static void describe_family(const struct attribution *attribution, uint32_t account,
			    const struct owner *owner, struct verdict *holder)
{
	const struct incident *incident = attribution->incident;
	int child = (int)largest_part(attribution, account, owner->id, &holder->children);

	copy_known_name(attribution->trace->tasks, child, holder->child, sizeof(holder->child));
	for (size_t i = 0; !holder->culprit.policy && i < incident->suspect_count; i++) {
		const struct suspect *suspect = &incident->suspects[i];

		if (policy_is_realtime(suspect->policy) == (owner->class == CLASS_REALTIME) &&
		    task_tree_descends(attribution->trace->tasks, suspect->tid, owner->id))
			holder->culprit.policy = suspect->policy;
	}
}

static void describe(const struct attribution *attribution, uint32_t id, const struct owner *owner,
		     struct share *share)
{
	const struct account *account = hashmap_value(&attribution->accounts, id);
	const struct cpu_trace *trace = attribution->trace;
	struct verdict *holder = &share->holder;
	struct text name = TEXT("");
	int handlers;

	share->expected = owner->class == CLASS_EXPECTED;
	share->realtime = owner->class == CLASS_REALTIME;
	if (owner->kind == SHARE_TASK)
		describe_task(attribution, owner->id, account->prio, &holder->culprit);
	if (owner->family)
		describe_family(attribution, id, owner, holder);
	if (owner->class == CLASS_INTERRUPTS) {
		name = owner->id < 0 ? text_of(task_tree_find(trace->tasks, -owner->id)->name) :
				       hashmap_key(&trace->timeline->names, (size_t)owner->id);
		share->handler = largest_part(attribution, id, 0, &handlers);
	} else if (owner->kind == SHARE_UNACCOUNTED) {
		name = owner->id == NOT_TRACED ? TEXT(SHARE_NOT_TRACED) : TEXT(SHARE_NO_INTERRUPTS);
	}
	text_copy(name, holder->name, sizeof(holder->name));
}

/* Past the limit, the tasks of a class, and the interrupts of a kind, are added together. */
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

static void make_shares(struct attribution *attribution)
{
	uint32_t *ids = ranking_sort(&attribution->accounts, ranking_by_weight, NULL);
	struct incident *incident = attribution->incident;

	for (size_t rank = 0; rank < attribution->accounts.count; rank++) {
		struct account *account = hashmap_value(&attribution->accounts, ids[rank]);
		struct share *share;
		struct owner owner;

		memcpy(&owner, hashmap_key(&attribution->accounts, ids[rank]).bytes, sizeof(owner));
		if (rank < SHARES_NAMED || !owner.class) {
			share = incident_add_share(incident, owner.kind);
			describe(attribution, ids[rank], &owner, share);
		} else {
			share = find_remainder(incident, &owner);
			share->others++;
		}
		share->ns += (int64_t)account->totals.weight;
		share->late_ns += account->late_ns;
		account->share = (int)(share - incident->shares);
	}
	free(ids);
}

static void add_span(const struct attribution *attribution, const struct slice *slice, int account)
{
	const struct cpu_trace *trace = attribution->trace;
	struct incident *incident = attribution->incident;
	struct span *span =
		MEMORY_PUSH(incident->spans, incident->span_count, incident->span_capacity);
	static const enum share_kind kinds[] = { [HOLDER_HOLE] = SHARE_UNACCOUNTED,
						 [HOLDER_TASK] = SHARE_TASK,
						 [HOLDER_IRQ] = SHARE_IRQ,
						 [HOLDER_SOFTIRQ] = SHARE_SOFTIRQ };
	struct text name = text_of(task_tree_find(trace->tasks, slice->tid)->name);

	*span = (struct span){ .start_ns = slice->start_ns,
			       .ns = slice_ns(slice),
			       .kind = kinds[slice->holder],
			       .tid = slice->tid,
			       .late = slice_is_late(slice),
			       .share = account };
	if (slice->holder >= HOLDER_IRQ)
		name = hashmap_key(&trace->timeline->names, slice->name);
	text_copy(name, span->name, sizeof(span->name));
}

/* Calls visit for each slice between the two times, cut to fit. */
static void for_each_slice(struct attribution *attribution, int64_t from_ns, int64_t to_ns,
			   void (*visit)(struct attribution *, const struct slice *))
{
	const struct timeline *timeline = attribution->trace->timeline;

	for (size_t i = timeline_find(timeline, from_ns);
	     from_ns < to_ns && i < timeline->count && timeline->slices[i].start_ns < to_ns; i++) {
		struct slice slice = timeline->slices[i];

		slice.start_ns = MAX(slice.start_ns, from_ns);
		slice.end_ns = MIN(slice.end_ns, to_ns);
		visit(attribution, &slice);
	}
}

static void add_to_families(struct attribution *attribution, const struct slice *slice)
{
	enum holder_class class = holder_class_of(attribution->trace, slice);

	if (class == CLASS_REALTIME || class == CLASS_NORMAL)
		families_add(&attribution->families, slice->tid, class == CLASS_REALTIME,
			     slice_ns(slice));
}

static void add_inside(struct attribution *attribution, const struct slice *slice)
{
	attribution->incident->exact &= slice->holder != HOLDER_HOLE;
	add_span(attribution, slice, (int)charge(attribution, slice));
}

static void add_outside(struct attribution *attribution, const struct slice *slice)
{
	add_span(attribution, slice, -1);
}

void attribute(const struct cpu_trace *trace, const struct extent *extent,
	       struct incident *incident)
{
	int64_t start_ns = extent->start_ns, end_ns = extent->end_ns;
	int64_t margin_ns = (end_ns - start_ns) / MARGIN_PART;
	struct attribution attribution = {
		trace,
		extent,
		incident,
		.families = { trace->tasks, .born_after_ns = start_ns - OLDEST_CHILD_NS },
		.accounts = HASHMAP_OF(struct account),
		.steal_left_ns = incident->load.steal_ns,
	};

	incident->exact = true;
	for_each_slice(&attribution, start_ns, end_ns, add_to_families);
	for_each_slice(&attribution, MAX(start_ns - margin_ns, 0), start_ns, add_outside);
	for_each_slice(&attribution, start_ns, end_ns, add_inside);
	for_each_slice(&attribution, end_ns, end_ns + margin_ns, add_outside);
	make_shares(&attribution);
	for (struct span *span = incident->spans; span < incident->spans + incident->span_count;
	     span++)
		if (span->share >= 0)
			span->share = ((struct account *)hashmap_value(&attribution.accounts,
								       (size_t)span->share))
					      ->share;

	incident->stall.start_ns = start_ns;
	incident->stall.end_ns = end_ns;
	incident->stall.starved_ns = end_ns - start_ns - incident_share_ns(incident, SHARE_OWN);
	families_free(&attribution.families);
	hashmap_free(&attribution.accounts);
	hashmap_free(&attribution.parts);
}
