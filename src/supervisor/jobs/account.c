#include "supervisor/jobs/account.h"

#include <stdlib.h>
#include <unistd.h>

#include "perf/data/trace_file.h"
#include "supervisor/detect/snapshot.h"
#include "supervisor/jobs/explain.h"
#include "sys/cgroup.h"
#include "sys/kallsyms.h"
#include "trace/lanes.h"
#include "ui/log.h"

/* A share is worth looking up from this part of the stall on. */
#define NOTABLE_PART 20

/* The sampler's timer may be this late without the CPU having been away. */
#define SILENT_PERIODS 3
#define SHORTEST_SILENCE_NS (4 * MILLISECOND_NS)

static bool has_history(const struct session *session)
{
	return text_is(text_of(session->recorder), "history");
}

/* Only a sampler that runs on a timer, and ran throughout, makes interrupts certain to come. */
static int64_t silence_ns(const struct job *job)
{
	const struct session *session = &job->session;

	if (job->unsampled || session->frequency_hz <= 0 || !session_samples_by_timer(session) ||
	    !has_history(session))
		return NEVER_NS;
	return MAX(SILENT_PERIODS * SECOND_NS / session->frequency_hz, SHORTEST_SILENCE_NS);
}

static void choose_events(const struct settings *settings, const struct job *job,
			  struct trace_events *trace)
{
	const struct session *session = &job->session;
	int64_t first_ns = job->screen_from_ns ?: NEVER_NS;

	*trace = (struct trace_events){ .until_ns = NEVER_NS, .streamed = job->streamed };
	if (job->screen_from_ns || job->has_misses || job->seeks_longest)
		trace->cpus = session->cpus;
	else if (has_history(session) && CPU_COUNT(&settings->traced) <= LANES_MOST_CPUS)
		trace->cpus = settings->traced;
	if (job->seeks_longest)
		first_ns = job->from_ns;
	for (size_t i = 0; i < session->incident_count; i++) {
		if (!job->has_misses)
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

static void name_handler(struct share *share, struct buffer *kallsyms)
{
	struct text name = kallsyms_name(kallsyms, share->handler);

	if (name.length && !share->holder.function)
		share->holder.function = text_duplicate(name);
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

static void complete_share(struct share *share, struct buffer *kallsyms)
{
	if (share->holder.culprit.tid > 0)
		look_up_task(&share->holder.culprit);
	if (share->kind == SHARE_IRQ && share->handler)
		name_handler(share, kallsyms);
	if (share->kind == SHARE_THROTTLED && share->holder.culprit.tid > 0)
		explain_limit(&share->holder);
}

static void complete_shares(struct incident *incident, struct buffer *kallsyms)
{
	for (size_t i = 0; i < incident->share_count; i++)
		if (!incident->shares[i].others &&
		    incident->shares[i].ns >= stall_length_ns(&incident->stall) / NOTABLE_PART)
			complete_share(&incident->shares[i], kallsyms);
	for (size_t i = 0; i < incident->link_count; i++)
		complete_share(&incident->links[i], kallsyms);
}

static void add_lanes(const struct session_trace *trace, struct session *session)
{
	struct trace_index history;

	trace_index_init(&history, trace);
	lanes_add(&history, session);
	trace_index_free(&history);
}

int account_job(const struct settings *settings, struct job *job)
{
	struct session *session = &job->session;
	struct buffer kallsyms = { 0 };
	struct task_tree tasks = { 0 };
	struct session_trace known;
	struct trace_events trace;
	int refused_lines = 0;

	if (!job->file_counts[JOB_TRACER] ||
	    (!session->incident_count && !job->screen_from_ns && !job->seeks_longest))
		return 0;
	choose_events(settings, job, &trace);
	read_trace(job, &trace, &tasks);
	known = (struct session_trace){ .events = trace.events,
					.count = trace.count,
					.tasks = &tasks,
					.supervisor = getppid(),
					.threshold_ns = settings->threshold_ns,
					.beat_period_ns = settings->period_ns,
					.silence_ns = silence_ns(job),
					.expected = settings->expected,
					.search_from_ns = job->screen_from_ns,
					.search_until_ns = job->screen_until_ns,
					.most_incidents = JOB_INCIDENTS,
					.cpus = trace.cpus,
					.has_other_cpus = CPU_COUNT(&trace.cpus) <
							  sysconf(_SC_NPROCESSORS_ONLN),
					.has_all_wakings = has_history(session) };
	if (!job->has_misses)
		breakdowns_add(&known, session);
	if (job->has_misses || job->seeks_longest)
		refused_lines = explain_misses(settings, job, &known, &kallsyms);
	else if (session->incident_count)
		add_lanes(&known, session);
	for (size_t i = 0; i < session->incident_count; i++)
		complete_shares(&session->incidents[i], &kallsyms);
	buffer_free(&kallsyms);
	task_tree_free(&tasks);
	free(trace.events);
	return refused_lines;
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
	for (size_t i = 0; i < incident->link_count; i++)
		complete_task(&incident->links[i].holder.culprit);
	complete_task(&incident->subject);
}
