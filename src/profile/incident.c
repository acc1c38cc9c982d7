#include "profile/incident.h"

#include <stdlib.h>

const char *const policy_names[] = {
	[POLICY_UNKNOWN] = "",
	[POLICY_OTHER] = "SCHED_OTHER",
	[POLICY_BATCH] = "SCHED_BATCH",
	[POLICY_IDLE] = "SCHED_IDLE",
	[POLICY_EXT] = "SCHED_EXT",
	[POLICY_FIFO] = "SCHED_FIFO",
	[POLICY_RR] = "SCHED_RR",
	[POLICY_DEADLINE] = "SCHED_DEADLINE",
	NULL,
};

const char *const cause_names[] = {
	[CAUSE_UNKNOWN] = "unknown",   [CAUSE_REALTIME] = "realtime",
	[CAUSE_OVERLOAD] = "overload", [CAUSE_INTERRUPTS] = "interrupts",
	[CAUSE_KERNEL] = "kernel",     [CAUSE_STEAL] = "steal",
	[CAUSE_SELF] = "self",	       NULL,
};

static const struct field stall_fields[] = {
	{ FIELD("cpu", FIELD_INT, struct stall, cpu) },
	{ FIELD("start_ns", FIELD_INT64, struct stall, start_ns) },
	{ FIELD("trigger_ns", FIELD_INT64, struct stall, trigger_ns) },
	{ FIELD("end_ns", FIELD_INT64, struct stall, end_ns) },
	{ FIELD("starved_ns", FIELD_INT64, struct stall, starved_ns) },
	{ FIELD("ongoing", FIELD_INT, struct stall, ongoing) },
	{ 0 },
};

static const struct field load_fields[] = {
	{ FIELD("runnable", FIELD_INT, struct cpu_load, runnable) },
	{ FIELD("partial", FIELD_INT, struct cpu_load, partial) },
	{ FIELD("window_ns", FIELD_INT64, struct cpu_load, window_ns) },
	{ FIELD("idle_ns", FIELD_INT64, struct cpu_load, idle_ns) },
	{ FIELD("irq_ns", FIELD_INT64, struct cpu_load, irq_ns) },
	{ FIELD("softirq_ns", FIELD_INT64, struct cpu_load, softirq_ns) },
	{ FIELD("steal_ns", FIELD_INT64, struct cpu_load, steal_ns) },
	{ 0 },
};

static const struct field suspect_fields[] = {
	{ FIELD("pid", FIELD_INT, struct suspect, pid) },
	{ FIELD("tid", FIELD_INT, struct suspect, tid) },
	{ FIELD("comm", FIELD_CHARS, struct suspect, comm) },
	{ FIELD("thread", FIELD_CHARS, struct suspect, thread) },
	{ FIELD("policy", FIELD_NAMED, struct suspect, policy), .names = policy_names },
	{ FIELD("priority", FIELD_INT, struct suspect, priority) },
	{ FIELD("cgroup", FIELD_CHARS, struct suspect, cgroup) },
	{ FIELD("container", FIELD_CHARS, struct suspect, container) },
	{ 0 },
};

static const struct field verdict_fields[] = {
	{ FIELD("cause", FIELD_NAMED, struct verdict, cause), .names = cause_names },
	{ FIELD("pid", FIELD_INT, struct verdict, culprit.pid) },
	{ FIELD("tid", FIELD_INT, struct verdict, culprit.tid) },
	{ FIELD("comm", FIELD_CHARS, struct verdict, culprit.comm) },
	{ FIELD("thread", FIELD_CHARS, struct verdict, culprit.thread) },
	{ FIELD("policy", FIELD_NAMED, struct verdict, culprit.policy), .names = policy_names },
	{ FIELD("priority", FIELD_INT, struct verdict, culprit.priority) },
	{ FIELD("cgroup", FIELD_CHARS, struct verdict, culprit.cgroup) },
	{ FIELD("container", FIELD_CHARS, struct verdict, culprit.container) },
	{ FIELD("samples", FIELD_INT64, struct verdict, samples) },
	{ FIELD("culprit_samples", FIELD_INT64, struct verdict, culprit_samples) },
	{ FIELD("function", FIELD_STRING, struct verdict, function) },
	{ FIELD("file", FIELD_STRING, struct verdict, file) },
	{ FIELD("stack", FIELD_STRING, struct verdict, stack) },
	{ 0 },
};

const struct message_form stall_form = { "stall", stall_fields };
const struct message_form stall_end_form = { "stall ended", stall_fields };
static const struct message_form load_form = { "load", load_fields };
static const struct message_form suspect_form = { "runnable", suspect_fields };
const struct message_form verdict_form = { "verdict", verdict_fields };

void incident_init(struct incident *incident, const struct stall *stall)
{
	*incident = (struct incident){ .stall = *stall };
	message_clear(&load_form, &incident->load);
	message_clear(&verdict_form, &incident->verdict);
}

void incident_free(struct incident *incident)
{
	free(incident->suspects);
	message_clear(&verdict_form, &incident->verdict);
}

void incident_add_suspect(struct incident *incident, const struct suspect *suspect)
{
	*MEMORY_PUSH(incident->suspects, incident->suspect_count, incident->suspect_capacity) =
		*suspect;
}

bool stall_contains(const struct stall *stall, int cpu, int64_t time_ns)
{
	return (cpu == stall->cpu || cpu < 0 || stall->cpu < 0) && time_ns >= stall->start_ns &&
	       (time_ns <= stall->end_ns || stall->end_ns < 0);
}

bool policy_is_realtime(enum policy policy)
{
	return policy >= POLICY_FIFO;
}

static bool outranks(const struct suspect *a, const struct suspect *b)
{
	if ((a->policy == POLICY_DEADLINE) != (b->policy == POLICY_DEADLINE))
		return a->policy == POLICY_DEADLINE;
	return a->priority > b->priority;
}

const struct suspect *incident_highest_realtime(const struct incident *incident)
{
	const struct suspect *highest = NULL;

	for (size_t i = 0; i < incident->suspect_count; i++) {
		const struct suspect *suspect = &incident->suspects[i];

		if (policy_is_realtime(suspect->policy) && (!highest || outranks(suspect, highest)))
			highest = suspect;
	}
	return highest;
}

void incident_write(const struct incident *incident, int64_t wall_ns, struct buffer *out)
{
	message_write(out, wall_ns, &stall_form, &incident->stall);
	if (incident->load.runnable >= 0)
		message_write(out, wall_ns, &load_form, &incident->load);
	for (size_t i = 0; i < incident->suspect_count; i++)
		message_write(out, wall_ns, &suspect_form, &incident->suspects[i]);
	if (incident->judged)
		message_write(out, wall_ns, &verdict_form, &incident->verdict);
}

bool incident_read(struct incident *incident, struct text body)
{
	struct suspect suspect;

	if (message_read(body, &suspect_form, &suspect))
		incident_add_suspect(incident, &suspect);
	else if (message_read(body, &verdict_form, &incident->verdict))
		incident->judged = true;
	else
		return message_read(body, &load_form, &incident->load);
	return true;
}
