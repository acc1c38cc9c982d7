#include "watch/write/account.h"

#include <stdlib.h>
#include <unistd.h>

#include "analysis/breakdowns.h"
#include "perf/data/trace_file.h"
#include "sys/cgroup.h"
#include "sys/files.h"
#include "ui/log.h"
#include "watch/detect/detector.h"
#include "watch/detect/snapshot.h"

#define LARGEST_KALLSYMS_BYTES ((size_t)128 << 20)

/* A share is worth looking up from this part of the stall on. */
#define NOTABLE_PART 20

/* The sampler's timer may be this late without the CPU having been away. */
#define SILENT_PERIODS 3
#define SHORTEST_SILENCE_NS (4 * MILLISECOND_NS)

/* Only a sampler that runs on a timer, and ran throughout, makes interrupts certain to come. */
static int64_t silence_ns(const struct session *session)
{
	if (!session_samples_by_timer(session) || !text_is(text_of(session->recorder), "history"))
		return NEVER_NS;
	return MAX(SILENT_PERIODS * SECOND_NS / session->frequency_hz, SHORTEST_SILENCE_NS);
}

static void choose_events(const struct job *job, struct trace_events *trace)
{
	const struct session *session = &job->session;
	int64_t first_ns = job->screen_from_ns ?: NEVER_NS;

	*trace = (struct trace_events){ .until_ns = NEVER_NS };
	if (job->screen_from_ns)
		trace->cpus = session->cpus;
	for (size_t i = 0; i < session->incident_count; i++) {
		cpus_add(&trace->cpus, session->incidents[i].stall.cpu);
		first_ns = MIN(first_ns, session->incidents[i].stall.start_ns);
	}
	trace->from_ns = MAX(first_ns - JOB_TRACE_BEFORE_NS, job->trace_from_ns);
}

static int add_task(void *tasks, const struct task_event *event, struct error *error)
{
	(void)error;
	task_tree_add(tasks, event);
	return 0;
}

static void read_trace(const struct job *job, struct trace_events *trace, struct task_tree *tasks)
{
	struct error error;

	for (int number = 0; number < job->file_counts[JOB_TRACKER]; number++)
		trace_file_read_tasks(job_data_path(job, JOB_TRACKER, number).string, job->until_ns,
				      &(struct sink){ .task = add_task, .state = tasks }, &error);
	for (int number = 0; number < job->file_counts[JOB_TRACER]; number++)
		if (trace_file_read(job_data_path(job, JOB_TRACER, number).string, trace, &error) <
		    0)
			log_warning("part of the trace is missing: %s", error.message);
	for (size_t i = 0; i < trace->count; i++)
		task_tree_add_trace(tasks, &trace->events[i]);
}

/* A handler's address is where a function starts. Lines are "ADDRESS TYPE NAME [MODULE]". */
static void name_handler(struct share *share, struct buffer *symbols)
{
	struct error ignored;
	uint64_t address;

	if (!symbols->length)
		file_load("/proc/kallsyms", LARGEST_KALLSYMS_BYTES, symbols, &ignored);
	for (struct text rest = buffer_text(symbols); rest.length && !share->holder.function;) {
		struct text line = text_cut(&rest, '\n');

		if (!text_to_hex(text_word(&line), &address) || address != share->handler)
			continue;
		text_word(&line);
		share->holder.function = text_duplicate(text_word(&line));
	}
}

/* The trace has no policy and no cgroup. A task that is still there, and unchanged, can tell. */
static void look_up_task(struct suspect *task)
{
	struct suspect now = *task;

	if (task->policy || !snapshot_look_up(&now) || strcmp(now.thread, task->thread) != 0)
		return;
	if (now.priority == task->priority)
		task->policy = now.policy;
	memcpy(task->cgroup, now.cgroup, sizeof(task->cgroup));
}

static void complete_shares(struct incident *incident, struct buffer *symbols)
{
	for (size_t i = 0; i < incident->share_count; i++) {
		struct share *share = &incident->shares[i];

		if (share->others || share->ns < stall_length_ns(&incident->stall) / NOTABLE_PART)
			continue;
		if (share->kind == SHARE_TASK)
			look_up_task(&share->holder.culprit);
		else if (share->kind == SHARE_IRQ && share->handler)
			name_handler(share, symbols);
	}
}

void account_job(const struct settings *settings, struct job *job)
{
	struct session *session = &job->session;
	struct buffer symbols = { 0 };
	struct task_tree tasks = { 0 };
	struct trace_events trace;

	if (!job->file_counts[JOB_TRACER] || (!session->incident_count && !job->screen_from_ns))
		return;
	choose_events(job, &trace);
	read_trace(job, &trace, &tasks);
	breakdowns_add(
		&(struct session_trace){ .events = trace.events,
					 .count = trace.count,
					 .tasks = &tasks,
					 .supervisor = getppid(),
					 .threshold_ns = settings->threshold_ns,
					 .beat_period_ns = timing_period_ns(settings->threshold_ns),
					 .silence_ns = silence_ns(session),
					 .expected = settings->expected,
					 .search_from_ns = job->screen_from_ns,
					 .search_until_ns = job->screen_until_ns,
					 .most_incidents = JOB_INCIDENTS },
		session);
	for (size_t i = 0; i < session->incident_count; i++)
		complete_shares(&session->incidents[i], &symbols);
	buffer_free(&symbols);
	task_tree_free(&tasks);
	free(trace.events);
}

static void complete_task(struct suspect *task)
{
	struct buffer name = { 0 };

	cgroup_container_name(text_of(task->cgroup), "", &name);
	text_copy(buffer_text(&name), task->container, sizeof(task->container));
	task->weight = cgroup_highest_weight(text_of(task->cgroup), "");
	buffer_free(&name);
}

void account_complete_tasks(struct incident *incident)
{
	for (size_t i = 0; i < incident->suspect_count; i++)
		complete_task(&incident->suspects[i]);
	for (size_t i = 0; i < incident->share_count; i++)
		complete_task(&incident->shares[i].holder.culprit);
}
