#include "supervisor/jobs/explain.h"

#include <stdlib.h>
#include <unistd.h>

#include "perf/data/splice.h"
#include "perf/session_writer.h"
#include "supervisor/detect/snapshot.h"
#include "sys/cgroup.h"
#include "sys/files.h"
#include "sys/kallsyms.h"
#include "trace/lanes.h"
#include "trace/misses.h"
#include "ui/log.h"
#include "verdict/traced_stacks.h"

#define UNKNOWN_THREADS_LOGGED 10

/* The kernel's timers that renew a limit. */
enum { QUOTA_TIMER, REALTIME_TIMER, DEADLINE_TIMER, TIMERS };

struct limits {
	const struct session *session;
	struct buffer *kallsyms;
	uint64_t timers[TIMERS];
	bool known;
};

static bool has_quota(const struct session *session, int tid)
{
	struct suspect task = { .pid = tid, .tid = tid };
	struct cpu_limit limit;

	for (size_t i = 0; i < session->incident_count && !task.cgroup[0]; i++)
		if (session->incidents[i].subject.tid == tid)
			task = session->incidents[i].subject;
	if (!task.cgroup[0])
		snapshot_look_up(&task);
	return cgroup_cpu_limit(text_of(task.cgroup), "", false, &limit);
}

static bool ends_throttling(void *context, int tid, bool realtime, uint64_t handler)
{
	static const char *const names[] = { "sched_cfs_period_timer", "sched_rt_period_timer",
					     "dl_task_timer" };
	struct limits *limits = context;

	for (int timer = 0; !limits->known && timer < TIMERS; timer++)
		limits->timers[timer] = kallsyms_address(limits->kallsyms, names[timer]);
	limits->known = true;
	if (realtime)
		return handler == limits->timers[REALTIME_TIMER] ||
		       handler == limits->timers[DEADLINE_TIMER];
	return handler == limits->timers[QUOTA_TIMER] && has_quota(limits->session, tid);
}

void explain_limit(struct verdict *throttled)
{
	struct suspect *task = &throttled->culprit;
	bool realtime = !strcmp(throttled->name, SHARE_REALTIME_BUDGET);
	struct cpu_limit limit;

	if (!strcmp(throttled->name, SHARE_DEADLINE_BUDGET))
		return;
	if (cgroup_cpu_limit(text_of(task->cgroup), "", realtime, &limit))
		text_copy(limit.cgroup, throttled->limited_cgroup,
			  sizeof(throttled->limited_cgroup));
	else if (!realtime ||
		 !file_read_int("/proc/sys/kernel/sched_rt_runtime_us", &limit.quota_us) ||
		 !file_read_int("/proc/sys/kernel/sched_rt_period_us", &limit.period_us) ||
		 limit.quota_us < 0 || limit.quota_us >= limit.period_us)
		return;
	throttled->quota_us = (int)MIN(limit.quota_us, INT_MAX);
	throttled->period_us = (int)MIN(limit.period_us, INT_MAX);
}

static int add_stack(void *stacks, const struct sample *sample, struct error *error)
{
	(void)error;
	traced_stacks_add(stacks, sample);
	return 0;
}

/* Only the few that are wanted go through perf script, which is slow to unwind them. */
static int read_stacks(const struct settings *settings, struct job *job,
		       struct traced_stacks *stacks, struct error *error)
{
	const struct job_path path = job_path(job, "stacks.data");
	const struct script_plan script = {
		settings->sampling.perf,
		path.string,
		.stacks = true,
		.no_payloads = true,
		.name = "the trace",
		.names.asks_runtimes = !settings->sampling.options.no_perf_maps,
		.names.holder = getppid()
	};
	struct args files[JOB_PERFS] = { 0 };
	struct splice splice = { &files[JOB_TRACER], &files[JOB_TRACKER], .until_ns = job->until_ns,
				 .times = &stacks->times };
	struct session scratch = { 0 };
	struct session_writer writer = { &scratch, .symbols = &job->symbols };
	const struct sink sink = { .sample = add_stack, .state = stacks };
	int result;

	job_data_paths(job, JOB_TRACER, &files[JOB_TRACER]);
	job_data_paths(job, JOB_TRACKER, &files[JOB_TRACKER]);
	unlink(path.string);
	result = splice_write(&splice, NULL, path.string, error);
	if (result == 0)
		result = session_writer_read(&writer, &script, &sink, error);
	session_free(&scratch);
	args_free(&files[JOB_TRACER]);
	args_free(&files[JOB_TRACKER]);
	return result;
}

static void name_stacks(const struct settings *settings, struct job *job)
{
	struct traced_stacks stacks;
	struct error error;

	traced_stacks_init(&stacks, &job->session);
	if (stacks.times.count && read_stacks(settings, job, &stacks, &error) < 0)
		log_warning("some functions may be missing: %s", error.message);
	traced_stacks_finish(&stacks);
}

static int drop_unknown_threads(struct session *session, const struct task_tree *tasks)
{
	int dropped = 0;

	for (size_t i = session->incident_count; i--;) {
		const struct incident *incident = &session->incidents[i];
		const struct known_task *task = task_tree_find(tasks, incident->stall.tid);

		if (incident->stall.source != SOURCE_LATE || incident->subject.tid > 0 || task->pid)
			continue;
		if (dropped++ < UNKNOWN_THREADS_LOGGED)
			log_warning(
				"ignoring 'late tid=%d': there is no such thread; give the id that "
				"gettid() has in the host's PID namespace",
				incident->stall.tid);
		session_remove_incident(session, i);
	}
	return dropped;
}

static void add_longest(const struct settings *settings, const struct trace_index *history,
			struct session *session)
{
	struct stall longest;
	struct suspect *subject;

	if (!misses_find_longest(history, session->clock_ns - settings->history_ns,
				 session->clock_ns, &longest)) {
		log_info("the history holds no delay of any program's thread");
		return;
	}
	subject = &session_add_incident(session, &longest)->subject;
	subject->pid = subject->tid = longest.tid;
	snapshot_look_up(subject);
}

static int by_start(const void *left, const void *right)
{
	const struct incident *a = left, *b = right;

	return (a->stall.start_ns > b->stall.start_ns) - (a->stall.start_ns < b->stall.start_ns);
}

int explain_misses(const struct settings *settings, struct job *job, struct session_trace *trace,
		   struct buffer *kallsyms)
{
	struct session *session = &job->session;
	struct limits limits = { session, .kallsyms = kallsyms };
	int refused_lines = drop_unknown_threads(session, trace->tasks);
	struct trace_index history;

	trace->ends_throttling = ends_throttling;
	trace->context = &limits;
	trace_index_init(&history, trace);
	if (job->seeks_longest)
		add_longest(settings, &history, session);
	for (size_t i = 0; i < session->incident_count; i++)
		if (session->incidents[i].stall.source != SOURCE_HEARTBEAT)
			misses_explain(&history, &session->incidents[i]);
	trace->context = NULL;
	name_stacks(settings, job);
	for (size_t i = session->incident_count; i--;)
		if (misses_is_refuted(&session->incidents[i], settings->miss_threshold_ns))
			session_remove_incident(session, i);
	if (session->incident_count)
		qsort(session->incidents, session->incident_count, sizeof(*session->incidents),
		      by_start);
	lanes_add(&history, session);
	trace_index_free(&history);
	return refused_lines;
}
