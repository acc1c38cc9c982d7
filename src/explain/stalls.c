#include "explain/stalls.h"

#include "explain/late_lines.h"
#include "trace/breakdowns.h"
#include "trace/misses.h"
#include "ui/log.h"

/* The sampler's timer may be this late without the CPU having been away. */
#define SILENT_PERIODS 3
#define SHORTEST_SILENCE_NS (4 * MILLISECOND_NS)

static bool has_history(const struct session *session)
{
	return text_is(text_of(session->recorder), "history");
}

/* Only a sampler that runs on a timer, and ran throughout, makes interrupts certain to come. */
static int64_t silence_ns(const struct manifest *manifest)
{
	const struct session *session = &manifest->session;

	if (!manifest->settings.all_sampled || session->frequency_hz <= 0 ||
	    !session_samples_by_timer(session) || !has_history(session))
		return NEVER_NS;
	return MAX(SILENT_PERIODS * SECOND_NS / session->frequency_hz, SHORTEST_SILENCE_NS);
}

static const char *function_at(void *context, uint64_t address)
{
	return machine_function(((const struct traced_capture *)context)->machine, address);
}

/*
 * A subject's cgroup was read at its miss, and so is known even if the thread has ended since. Any
 * other thread that has ended was in the cgroup of its process, or of its parent.
 */
static const char *cgroup_of(void *context, int tid)
{
	const struct traced_capture *traced = context;
	const struct session *session = traced->session;
	int pid = task_tree_pid(&traced->tasks, tid);
	const int relatives[] = { tid, pid, task_tree_find(&traced->tasks, pid)->parent };

	for (const int *relative = relatives; relative < relatives + COUNT_OF(relatives);
	     relative++) {
		const struct suspect *thread = machine_thread(traced->machine, *relative);

		for (size_t i = 0; i < session->incident_count; i++)
			if (session->incidents[i].subject.tid == *relative &&
			    session->incidents[i].subject.cgroup[0])
				return session->incidents[i].subject.cgroup;
		if (thread && thread->cgroup[0])
			return thread->cgroup;
	}
	return "";
}

/* A cgroup without a weight had gone, or could not be read. */
static const struct time_limit *quota_of(void *context, struct text path)
{
	const struct cgroup_facts *cgroup =
		machine_cgroup(((const struct traced_capture *)context)->machine, path);

	return cgroup->weight || cgroup->quota.period_us ? &cgroup->quota : NULL;
}

static void add_longest(const struct traced_capture *traced, const struct window *window,
			struct session *session)
{
	struct suspect *subject;
	struct stall longest;

	if (!misses_find_longest(&traced->index, window->search_from_ns, window->search_until_ns,
				 &longest)) {
		log_info("the history holds no delay of any program's thread");
		return;
	}
	subject = &session_add_incident(session, &longest)->subject;
	subject->pid = subject->tid = longest.tid;
	machine_describe(traced->machine, subject);
}

void traced_capture_init(struct traced_capture *traced, const struct capture *capture,
			 const struct session *session)
{
	const struct manifest *manifest = &capture->manifest;
	const struct capture_settings *settings = &manifest->settings;
	bool screens = manifest->window.kind == WINDOW_SCREENING;

	*traced = (struct traced_capture){ &capture->machine, .session = session };
	task_tree_copy(&traced->tasks, &capture->trace.tasks);
	for (size_t i = 0; i < capture->trace.count; i++)
		task_tree_add_trace(&traced->tasks, &capture->trace.events[i]);
	traced->trace = (struct session_trace){
		.events = capture->trace.events,
		.count = capture->trace.count,
		.tasks = &traced->tasks,
		.supervisor = settings->supervisor,
		.threshold_ns = settings->threshold_ns,
		.miss_threshold_ns = settings->miss_threshold_ns,
		.beat_period_ns = settings->period_ns,
		.silence_ns = silence_ns(manifest),
		.expected = (const char *const *)manifest->expected.argv,
		.search_from_ns = screens ? manifest->window.search_from_ns : 0,
		.search_until_ns = screens ? manifest->window.search_until_ns : 0,
		.most_incidents = WINDOW_MOST_STALLS,
		.cpus = settings->traced,
		.has_other_cpus = settings->has_other_cpus,
		.has_all_wakings = has_history(&manifest->session),
		.function_at = function_at,
		.cgroup_of = cgroup_of,
		.quota_of = quota_of,
		.context = traced,
	};
	trace_index_init(&traced->index, &traced->trace);
}

int stalls_break_down(struct traced_capture *traced, const struct capture *capture,
		      struct session *session)
{
	const struct window *window = &capture->manifest.window;
	int refused_lines;

	traced_capture_init(traced, capture, session);
	refused_lines = late_lines_find_threads(&traced->index, &capture->machine, session);
	if (window->kind == WINDOW_LONGEST)
		add_longest(traced, window, session);
	breakdowns_add(&traced->index, session);
	return refused_lines;
}

void traced_capture_free(struct traced_capture *traced)
{
	trace_index_free(&traced->index);
	task_tree_free(&traced->tasks);
}
