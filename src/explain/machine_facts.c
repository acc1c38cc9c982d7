#include "explain/machine_facts.h"

#include "explain/late_timers.h"
#include "sys/cgroup.h"

struct facts {
	const struct machine *machine;
	const struct task_tree *tasks;
	const struct session *session;
	struct text late_cgroup; /* of the incident's subject or heartbeat */
};

/* A thread that has ended, or is no longer real-time, may have been looked up at another miss. */
static enum policy policy_at_other_miss(const struct session *session, const struct suspect *task)
{
	for (size_t i = 0; i < session->incident_count; i++) {
		const struct incident *other = &session->incidents[i];
		const struct suspect *seen = other->subject.tid == task->tid ?
						     &other->subject :
						     incident_suspect(other, task->tid);

		if (seen && seen->policy && seen->priority == task->priority)
			return seen->policy;
	}
	return POLICY_UNKNOWN;
}

/* The thread was looked up after the stall. If it has a name that it never had, it is another. */
static void add_policy_and_cgroup(const struct facts *facts, struct suspect *task)
{
	struct suspect later = *task;

	if (machine_describe(facts->machine, &later) &&
	    (!strcmp(later.thread, task->thread) ||
	     !strcmp(later.thread, task_tree_find(facts->tasks, task->tid)->name))) {
		if (!task->policy && later.priority == task->priority)
			task->policy = later.policy;
		if (!task->cgroup[0])
			memcpy(task->cgroup, later.cgroup, sizeof(task->cgroup));
		task->locked = later.locked;
	}
	task->policy = task->policy ?: policy_at_other_miss(facts->session, task);
}

/* Of the cgroup below the ancestor on the way to path. A task in the ancestor itself is normal. */
static int weight_below(const struct machine *machine, struct text ancestor, struct text path)
{
	if (path.length <= MAX(ancestor.length, 1))
		return NORMAL_WEIGHT;
	while (cgroup_parent(path).length > ancestor.length)
		path = cgroup_parent(path);
	return machine_cgroup(machine, path)->weight;
}

/* A weight counts only among siblings: where the task's path parts from the late thread's. */
static int relative_weight(const struct facts *facts, struct text path)
{
	struct text common = path;
	int weight, late_weight;

	if (!path.length || !facts->late_cgroup.length || text_equal(path, facts->late_cgroup))
		return 0;
	while (common.length && !cgroup_is_within(facts->late_cgroup, common))
		common = cgroup_parent(common);
	weight = weight_below(facts->machine, common, path);
	late_weight = weight_below(facts->machine, common, facts->late_cgroup);
	return late_weight > 0 ? (int)MIN((int64_t)weight * NORMAL_WEIGHT / late_weight, INT_MAX) :
				 0;
}

static void complete_task(const struct facts *facts, struct suspect *task)
{
	if (task->tid <= 0)
		return;
	add_policy_and_cgroup(facts, task);
	memcpy(task->container, machine_cgroup(facts->machine, text_of(task->cgroup))->container,
	       sizeof(task->container));
	task->weight = relative_weight(facts, text_of(task->cgroup));
}

/* The fair server has settings of its own, and pays no heed to the real-time budget's. */
static void add_limit(const struct machine *machine, struct verdict *throttled)
{
	const struct cgroup_facts *cgroup =
		machine_cgroup(machine, text_of(throttled->culprit.cgroup));
	const struct time_limit *limit = &cgroup->quota;

	if (throttled->period_us || throttled->work == WORK_FAIR_SERVER ||
	    !strcmp(throttled->name, SHARE_DEADLINE_BUDGET))
		return;
	if (!strcmp(throttled->name, SHARE_REALTIME_BUDGET))
		limit = cgroup->realtime.period_us ? &cgroup->realtime : &machine->realtime;
	memcpy(throttled->limited_cgroup, limit->cgroup, sizeof(throttled->limited_cgroup));
	throttled->quota_us = limit->quota_us;
	throttled->period_us = limit->period_us;
}

static void complete_shares(const struct facts *facts, struct share *shares, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const char *handler = machine_function(facts->machine, shares[i].handler);
		struct verdict *holder = &shares[i].holder;

		complete_task(facts, &holder->culprit);
		if (shares[i].kind == SHARE_IRQ && shares[i].handler && *handler &&
		    !holder->function)
			holder->function = text_duplicate(text_of(handler));
		if (shares[i].kind == SHARE_THROTTLED && holder->culprit.tid > 0)
			add_limit(facts->machine, holder);
	}
}

void machine_facts_add(const struct capture *capture, struct session *session)
{
	const struct capture_settings *settings = &capture->manifest.settings;
	const struct suspect *supervisor = machine_thread(&capture->machine, settings->supervisor);
	struct facts facts = { &capture->machine, &capture->trace.tasks, .session = session };

	session->all_traced = CPU_COUNT(&settings->traced) && !settings->has_other_cpus;
	session->preemptible = capture->machine.preemptible;
	for (size_t i = 0; i < session->incident_count; i++) {
		struct incident *incident = &session->incidents[i];

		facts.late_cgroup = TEXT("");
		complete_task(&facts, &incident->subject);
		facts.late_cgroup =
			text_of(stall_has_subject(&incident->stall) ? incident->subject.cgroup :
				supervisor			    ? supervisor->cgroup :
								      "");
		complete_shares(&facts, incident->shares, incident->share_count);
		complete_shares(&facts, incident->links, incident->link_count);
		complete_shares(&facts, incident->actors, incident->actor_count);
		for (size_t j = 0; j < incident->suspect_count; j++)
			complete_task(&facts, &incident->suspects[j]);
		late_timers_explain(facts.machine, incident);
	}
}
