#include "trace/breakdowns.h"

#include <stdio.h>

#include "trace/attribution.h"

/* The next incident on the CPU, from *index on; or NULL. */
static struct incident *next_on(struct session *session, int cpu, size_t *index)
{
	while (*index < session->incident_count && session->incidents[*index].stall.cpu != cpu)
		++*index;
	return *index < session->incident_count ? &session->incidents[*index] : NULL;
}

/* A detector puts the start half a period before the beat that was late. */
static void add_dues(const struct session_trace *trace, struct session *session, int cpu,
		     size_t *index, int64_t before_ns, struct timeline *timeline)
{
	for (const struct incident *incident; (incident = next_on(session, cpu, index)); ++*index) {
		int64_t due_ns = incident->stall.start_ns + trace->beat_period_ns / 2;

		if (due_ns > before_ns)
			return;
		timeline_add_due(timeline, due_ns);
	}
}

int breakdowns_heartbeat(const struct session_trace *trace, int cpu)
{
	char name[TRACE_NAME_BYTES];

	snprintf(name, sizeof(name), HEARTBEAT_NAME "%d", cpu);
	return task_tree_thread_named(trace->tasks, trace->supervisor, name);
}

static void build_timeline(const struct session_trace *trace, struct session *session, int cpu,
			   struct timeline *timeline)
{
	size_t incident = 0;

	timeline_init(timeline, breakdowns_heartbeat(trace, cpu), trace->silence_ns);
	for (const struct trace_event *event = trace->events; event < trace->events + trace->count;
	     event++) {
		if (event->cpu != cpu)
			continue;
		add_dues(trace, session, cpu, &incident, event->time_ns, timeline);
		timeline_add(timeline, event);
	}
	add_dues(trace, session, cpu, &incident, NEVER_NS, timeline);
	timeline_finish(timeline);
}

static void add_intrusions(const struct cpu_trace *trace, int64_t threshold_ns,
			   struct session *session)
{
	struct intrusion found;

	for (size_t slice = 0; extent_next_intrusion(trace, threshold_ns, &slice, &found);)
		session_add_incident(session, &(struct stall){ .cpu = trace->cpu,
							       .start_ns = found.from_ns,
							       .trigger_ns = found.trigger_ns,
							       .end_ns = found.to_ns,
							       .after_ns = -1,
							       .hog_seen_ns = -1 });
}

/*
 * Only a switch shows a priority. A thread may be real-time just between two, or be on the CPU for
 * the whole trace; the snapshot may then have seen it.
 */
static void fill_in_prios(const struct incident *incident, struct timeline *timeline)
{
	size_t at_trigger = timeline_find(timeline, incident->stall.trigger_ns);
	struct slice *slices = timeline->slices;

	for (size_t i = at_trigger, next;
	     i < timeline->count && slices[i].start_ns < incident->stall.end_ns; i = next) {
		const struct suspect *suspect = incident_suspect(incident, slices[i].tid);
		size_t first = i;

		for (next = i; next < timeline->count && slices[next].tid == slices[i].tid;)
			next++;
		while (first && slices[first - 1].tid == slices[i].tid)
			first--;
		for (; suspect && first < next; first++)
			if (policy_is_realtime(suspect->policy) &&
			    slices[first].prio >= PRIO_FIRST_NORMAL)
				slices[first].prio =
					(int16_t)(suspect->priority ? PRIO_FIRST_NORMAL - 1 -
									      suspect->priority :
								      -1);
			else if (slices[first].prio == PRIO_UNKNOWN)
				slices[first].prio = (int16_t)(PRIO_NICE_0 + suspect->nice);
	}
}

/* The extent of the incident at index, which takes in the later ones that it reaches. */
static struct extent merge(const struct cpu_trace *trace, struct session *session, size_t index,
			   int64_t earliest_ns)
{
	struct stall *stall = &session->incidents[index].stall;

	for (size_t later = index + 1;; session_remove_incident(session, later)) {
		const struct extent extent = extent_of(trace, stall->start_ns, stall->end_ns,
						       MAX(earliest_ns, stall->after_ns));
		const struct incident *next = next_on(session, trace->cpu, &later);

		if (!next || next->stall.trigger_ns > extent.end_ns)
			return extent;
		stall->end_ns = MAX(stall->end_ns, next->stall.end_ns);
		stall->ongoing = next->stall.ongoing;
	}
}

static bool is_wanted(const struct session_trace *trace, const struct stall *stall, size_t index)
{
	return !trace->expected ||
	       (stall->trigger_ns >= trace->search_from_ns &&
		stall->trigger_ns < trace->search_until_ns && index < trace->most_incidents);
}

static void account_for_cpu(const struct session_trace *trace, struct session *session, int cpu)
{
	struct timeline timeline;
	const struct cpu_trace cpu_trace = { cpu, &timeline, trace->tasks, trace->supervisor,
					     trace->expected };
	struct incident *incident;
	int64_t earliest_ns = 0;

	build_timeline(trace, session, cpu, &timeline);
	if (trace->expected)
		add_intrusions(&cpu_trace, trace->threshold_ns, session);
	for (size_t index = 0; (incident = next_on(session, cpu, &index));) {
		struct extent extent;

		fill_in_prios(incident, &timeline);
		incident->stall.start_ns = MAX(incident->stall.start_ns, earliest_ns);
		extent = merge(&cpu_trace, session, index, earliest_ns);
		earliest_ns = extent.end_ns;
		if (!is_wanted(trace, &incident->stall, index)) {
			session_remove_incident(session, index);
			continue;
		}
		if (trace->expected)
			incident->stall.ongoing = extent.ongoing;
		attribute(&cpu_trace, &extent, incident);
		index++;
	}
	timeline_free(&timeline);
}

void breakdowns_add(const struct session_trace *trace, struct session *session)
{
	FOR_EACH_CPU (cpu, &session->cpus)
		if (trace->expected || next_on(session, cpu, &(size_t){ 0 }))
			account_for_cpu(trace, session, cpu);
}
