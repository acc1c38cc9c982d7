#include "explain/machine_facts.h"

/* A share is worth describing from this part of the stall on. */
#define NOTABLE_PART 20

/* The thread was looked up after the stall, so it counts only if its name is still the same. */
static void add_policy_and_cgroup(const struct machine *machine, struct suspect *task)
{
	struct suspect later = *task;

	if (task->policy || !machine_describe(machine, &later) ||
	    strcmp(later.thread, task->thread) != 0)
		return;
	if (later.priority == task->priority)
		task->policy = later.policy;
	memcpy(task->cgroup, later.cgroup, sizeof(task->cgroup));
}

static void add_limit(const struct machine *machine, struct verdict *throttled)
{
	const struct cgroup_facts *cgroup = machine_cgroup(machine, throttled->culprit.cgroup);
	const struct time_limit *limit = &cgroup->quota;

	if (!strcmp(throttled->name, SHARE_DEADLINE_BUDGET))
		return;
	if (!strcmp(throttled->name, SHARE_REALTIME_BUDGET))
		limit = cgroup->realtime.period_us ? &cgroup->realtime : &machine->realtime;
	memcpy(throttled->limited_cgroup, limit->cgroup, sizeof(throttled->limited_cgroup));
	throttled->quota_us = limit->quota_us;
	throttled->period_us = limit->period_us;
}

static void complete_share(const struct machine *machine, struct share *share)
{
	const char *handler = machine_function(machine, share->handler);
	struct verdict *holder = &share->holder;

	if (holder->culprit.tid > 0)
		add_policy_and_cgroup(machine, &holder->culprit);
	if (share->kind == SHARE_IRQ && share->handler && *handler && !holder->function)
		holder->function = text_duplicate(text_of(handler));
	if (share->kind == SHARE_THROTTLED && holder->culprit.tid > 0)
		add_limit(machine, holder);
}

static void add_container(const struct machine *machine, struct suspect *task)
{
	const struct cgroup_facts *cgroup = machine_cgroup(machine, task->cgroup);

	memcpy(task->container, cgroup->container, sizeof(task->container));
	task->weight = cgroup->weight;
}

void machine_facts_add(const struct machine *machine, struct incident *incident)
{
	int64_t notable_ns = stall_length_ns(&incident->stall) / NOTABLE_PART;

	for (size_t i = 0; i < incident->share_count; i++) {
		if (!incident->shares[i].others && incident->shares[i].ns >= notable_ns)
			complete_share(machine, &incident->shares[i]);
		add_container(machine, &incident->shares[i].holder.culprit);
	}
	for (size_t i = 0; i < incident->link_count; i++) {
		complete_share(machine, &incident->links[i]);
		add_container(machine, &incident->links[i].holder.culprit);
	}
	for (size_t i = 0; i < incident->suspect_count; i++)
		add_container(machine, &incident->suspects[i]);
	add_container(machine, &incident->subject);
}
