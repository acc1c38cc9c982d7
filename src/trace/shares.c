#include "trace/shares.h"

#include <stdlib.h>

#include "sys/clock.h"
#include "tally/ranking.h"

/* A child that started this long before the stall is not short-lived. */
#define OLDEST_CHILD_NS SECOND_NS

struct account {
	struct totals totals; /* weight is nanoseconds */
	int64_t late_ns;
	int16_t prio;
	int share; /* its index in the breakdown */
};

void shares_init(struct share_totals *accounts, const struct task_tree *tasks,
		 struct incident *incident, int64_t start_ns)
{
	*accounts = (struct share_totals){
		incident,
		.families = { tasks, .born_after_ns = start_ns - OLDEST_CHILD_NS },
		.by_owner = HASHMAP_OF(struct account),
	};
	incident->exact = true;
}

void shares_note_task(struct share_totals *accounts, const struct cpu_trace *trace,
		      const struct slice *slice)
{
	enum holder_class class = holder_class_of(trace, slice);

	if (class == CLASS_REALTIME || class == CLASS_NORMAL)
		families_add(&accounts->families, slice->tid, class == CLASS_REALTIME,
			     slice_ns(slice));
}

static struct owner interrupt_owner(struct share_totals *accounts, const struct cpu_trace *trace,
				    const struct slice *slice)
{
	struct owner owner = { slice->holder == HOLDER_IRQ ? SHARE_IRQ : SHARE_SOFTIRQ,
			       .class = CLASS_INTERRUPTS };

	/* A thread has the negative of its id, to be told from a name. */
	if (slice->holder == HOLDER_TASK && holder_is_interrupt_thread(trace, slice, &owner.kind))
		owner.id = -slice->tid;
	else
		owner.id = (int)hashmap_add(&accounts->names,
					    hashmap_key(&trace->timeline->names, slice->name));
	return owner;
}

struct owner shares_holder(struct share_totals *accounts, const struct cpu_trace *trace,
			   const struct slice *slice)
{
	enum holder_class class = holder_class_of(trace, slice);
	int head = 0;

	if (class == CLASS_INTERRUPTS)
		return interrupt_owner(accounts, trace, slice);
	if (class == CLASS_SELF)
		return (struct owner){ .kind = SHARE_SELF };
	if (class != CLASS_EXPECTED)
		head = families_head(&accounts->families, slice->tid, class == CLASS_REALTIME);
	return (struct owner){ SHARE_TASK, class, head ?: slice->tid, .family = head != 0 };
}

/* The account's thread or handler that had the most time; and how many others it has. */
static uint64_t largest_part(const struct share_totals *accounts, uint32_t account, int head,
			     int *count)
{
	uint64_t largest = 0, largest_ns = 0;

	*count = 0;
	for (uint32_t id = 0; id < accounts->parts.count; id++) {
		uint64_t ns = ranking_totals(&accounts->parts, id)->weight;
		uint64_t part[2];

		memcpy(part, hashmap_key(&accounts->parts, id).bytes, sizeof(part));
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

void shares_describe_task(const struct task_tree *tasks, const struct incident *incident, int tid,
			  int16_t prio, struct suspect *task)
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
static void describe_family(const struct share_totals *accounts, uint32_t account,
			    const struct owner *owner, struct verdict *holder)
{
	const struct incident *incident = accounts->incident;
	int child = (int)largest_part(accounts, account, owner->id, &holder->children);

	copy_known_name(accounts->families.tasks, child, holder->child, sizeof(holder->child));
	for (size_t i = 0; !holder->culprit.policy && i < incident->suspect_count; i++) {
		const struct suspect *suspect = &incident->suspects[i];

		if (policy_is_realtime(suspect->policy) == (owner->class == CLASS_REALTIME) &&
		    task_tree_descends(accounts->families.tasks, suspect->tid, owner->id))
			holder->culprit.policy = suspect->policy;
	}
}

static void describe(const struct share_totals *accounts, uint32_t id, const struct owner *owner,
		     struct share *share)
{
	const struct account *account = hashmap_value(&accounts->by_owner, id);
	const struct task_tree *tasks = accounts->families.tasks;
	struct verdict *holder = &share->holder;
	struct text name = TEXT("");
	int handlers;

	share->expected = owner->class == CLASS_EXPECTED;
	share->realtime = owner->class == CLASS_REALTIME;
	share->relation = owner->relation;
	if (owner->id && owner->class != CLASS_INTERRUPTS && owner->kind != SHARE_UNACCOUNTED)
		shares_describe_task(tasks, accounts->incident, owner->id, account->prio,
				     &holder->culprit);
	if (owner->family)
		describe_family(accounts, id, owner, holder);
	if (owner->class == CLASS_INTERRUPTS) {
		name = owner->id < 0 ? text_of(task_tree_find(tasks, -owner->id)->name) :
				       hashmap_key(&accounts->names, (size_t)owner->id);
		share->handler = largest_part(accounts, id, 0, &handlers);
	} else if (owner->kind == SHARE_UNACCOUNTED) {
		name = owner->id == NOT_TRACED ? TEXT(SHARE_NOT_TRACED) : TEXT(SHARE_NO_INTERRUPTS);
	} else if (owner->kind == SHARE_TIMER && owner->id) {
		name = TEXT(SHARE_TIMER_SLACK);
	} else if (owner->kind == SHARE_THROTTLED && owner->id) {
		name = account->prio < 0		 ? TEXT(SHARE_DEADLINE_BUDGET) :
		       account->prio < PRIO_FIRST_NORMAL ? TEXT(SHARE_REALTIME_BUDGET) :
							   TEXT(SHARE_CPU_QUOTA);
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

static void make_shares(struct share_totals *accounts)
{
	uint32_t *ids = ranking_sort(&accounts->by_owner, ranking_by_weight, NULL);
	struct incident *incident = accounts->incident;

	for (size_t rank = 0; rank < accounts->by_owner.count; rank++) {
		struct account *account = hashmap_value(&accounts->by_owner, ids[rank]);
		struct share *share;
		struct owner owner;

		memcpy(&owner, hashmap_key(&accounts->by_owner, ids[rank]).bytes, sizeof(owner));
		if (rank < SHARES_NAMED || !owner.class) {
			share = incident_add_share(incident, owner.kind);
			describe(accounts, ids[rank], &owner, share);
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

static void add_span(struct incident *incident, struct span span, enum share_kind kind, int account)
{
	static const enum span_kind off_cpu[SHARE_KIND_COUNT] = { [SHARE_TIMER] = SPAN_TIMER,
								  [SHARE_THROTTLED] =
									  SPAN_THROTTLED,
								  [SHARE_BLOCKED] = SPAN_BLOCKED };

	span.kind = off_cpu[kind] ?: span.kind;
	span.share = account;
	*MEMORY_PUSH(incident->spans, incident->span_count, incident->span_capacity) = span;
}

void shares_charge(struct share_totals *accounts, const struct cpu_trace *trace,
		   const struct slice *slice, struct owner owner, bool late)
{
	uint32_t id = hashmap_add(&accounts->by_owner, HASHMAP_KEY(owner));
	struct account *account = hashmap_value(&accounts->by_owner, id);
	const struct totals time = { .weight = (uint64_t)slice_ns(slice) };
	const uint64_t part[] = { id, owner.kind == SHARE_TASK ? (uint64_t)slice->tid :
								 slice->handler };

	account->prio =
		(int16_t)(account->totals.weight ? MIN(account->prio, slice->prio) : slice->prio);
	totals_add(&account->totals, time);
	account->late_ns += late ? slice_ns(slice) : 0;
	if (part[1])
		ranking_add(&accounts->parts, HASHMAP_KEY(part), time);
	accounts->incident->exact &= slice->holder != HOLDER_HOLE;
	add_span(accounts->incident, holder_span(trace, slice), owner.kind, (int)id);
}

void shares_finish(struct share_totals *accounts, int64_t start_ns, int64_t end_ns)
{
	struct incident *incident = accounts->incident;

	make_shares(accounts);
	for (struct span *span = incident->spans; span < incident->spans + incident->span_count;
	     span++)
		span->share =
			((struct account *)hashmap_value(&accounts->by_owner, (size_t)span->share))
				->share;
	incident->stall.start_ns = start_ns;
	incident->stall.end_ns = end_ns;
	incident->stall.starved_ns = end_ns - start_ns - incident_share_ns(incident, SHARE_OWN);
	families_free(&accounts->families);
	hashmap_free(&accounts->by_owner);
	hashmap_free(&accounts->parts);
	hashmap_free(&accounts->names);
}
