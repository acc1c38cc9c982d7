#include "supervisor/detect/inspector.h"

#include <stdlib.h>

#include "sys/clock.h"

/* Less than this says nothing of a freeze, and is not worth delaying the recorder for. */
#define NOTABLE_OVERSLEEP_NS MILLISECOND_NS

void inspector_init(struct inspector *inspector, const cpu_set_t *cpus)
{
	*inspector = (struct inspector){ .absence.search.cpu = -1 };
	cpustat_init(&inspector->cpustat, cpus);
}

struct stall inspector_stall(const struct trigger *trigger)
{
	return (struct stall){ .cpu = trigger->cpu,
			       .start_ns = trigger->from_ns,
			       .trigger_ns = trigger->fired_ns,
			       .end_ns = trigger->to_ns,
			       .starved_ns = trigger->to_ns - trigger->from_ns,
			       .ongoing = trigger->kind != TRIGGER_MISS || trigger->ongoing,
			       .after_ns = -1,
			       .hog_seen_ns = -1,
			       .source = trigger->source,
			       .tid = trigger->source ? trigger->tid : 0,
			       .withdrawn = trigger->withdrawn };
}

bool inspector_was_absent(struct inspector *inspector, const struct notice *trigger)
{
	const struct stall stall = inspector_stall(&trigger->trigger);
	struct growth growth = { .queued_ns = -1 };

	inspector->absence.overslept_ns = trigger->overslept_ns;
	if (trigger->overslept_ns >= NOTABLE_OVERSLEEP_NS) {
		cpustat_read(&inspector->cpustat);
		growth = cpustat_since(&inspector->cpustat, stall.cpu, stall.start_ns);
	}
	return self_check_was_absent(&stall, &inspector->absence, &growth);
}

void inspector_search(struct inspector *inspector, const cpu_set_t *cpus, int worker)
{
	free(inspector->snapshots);
	inspector->snapshots = snapshot_take(cpus, worker, &inspector->absence.search);
	inspector->snapshot_count = (size_t)CPU_COUNT(cpus);

	/* Afterwards: if a quota has held us up meanwhile, the kernel has only now counted that. */
	cpustat_read(&inspector->cpustat);
}

struct incident inspector_own_delay(const struct trigger *trigger)
{
	struct stall stall = inspector_stall(trigger);
	struct incident incident;

	stall.starved_ns = -1;
	stall.ongoing = false;
	incident_init(&incident, &stall);
	incident.verdict.cause = CAUSE_SELF;
	incident.judged = true;
	return incident;
}

struct incident inspector_incident(struct inspector *inspector, const struct trigger *trigger,
				   bool *may_be_ours)
{
	const struct stall stall = inspector_stall(trigger);
	const struct growth growth = cpustat_since(&inspector->cpustat, stall.cpu, stall.start_ns);
	const struct snapshot *snapshot =
		snapshot_of(inspector->snapshots, inspector->snapshot_count, stall.cpu);
	struct incident incident;

	if (self_check_held_ourselves_up(&stall, snapshot, &growth))
		return inspector_own_delay(trigger);
	*may_be_ours = self_check_may_be_ours(snapshot);
	incident_init(&incident, &stall);
	incident.load = growth.load;
	incident.load.runnable = snapshot->runnable;
	incident.load.partial = snapshot->partial ? true : -1;
	for (size_t i = 0; i < snapshot->count; i++)
		incident_add_suspect(&incident, &snapshot->suspects[i]);
	return incident;
}
