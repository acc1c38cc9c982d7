#include "explain/stalls.h"

#include "trace/breakdowns.h"
#include "trace/misses.h"
#include "ui/log.h"

#define UNKNOWN_THREADS_LOGGED 10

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

/* A subject's cgroup was read at its miss, and so is known even if the thread has ended since. */
static bool has_quota(const struct traced_capture *traced, int tid)
{
	const struct session *session = traced->session;
	struct suspect task = { .tid = tid };

	for (size_t i = 0; i < session->incident_count && !task.cgroup[0]; i++)
		if (session->incidents[i].subject.tid == tid)
			task = session->incidents[i].subject;
	if (!task.cgroup[0])
		machine_describe(traced->machine, &task);
	return machine_cgroup(traced->machine, task.cgroup)->quota.period_us;
}

static bool ends_throttling(void *context, int tid, bool realtime, uint64_t handler)
{
	const struct traced_capture *traced = context;
	const struct text name = text_of(machine_function(traced->machine, handler));

	if (realtime)
		return text_is(name, "sched_rt_period_timer") || text_is(name, "dl_task_timer");
	return text_is(name, "sched_cfs_period_timer") && has_quota(traced, tid);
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

static void index_trace(struct traced_capture *traced, const struct capture *capture)
{
	const struct manifest *manifest = &capture->manifest;
	const struct capture_settings *settings = &manifest->settings;
	bool screens = manifest->window.kind == WINDOW_SCREENING;

	hashmap_copy(&traced->tasks.by_tid, &capture->trace.tasks.by_tid);
	for (size_t i = 0; i < capture->trace.count; i++)
		task_tree_add_trace(&traced->tasks, &capture->trace.events[i]);
	traced->trace = (struct session_trace){
		.events = capture->trace.events,
		.count = capture->trace.count,
		.tasks = &traced->tasks,
		.supervisor = settings->supervisor,
		.threshold_ns = settings->threshold_ns,
		.beat_period_ns = settings->period_ns,
		.silence_ns = silence_ns(manifest),
		.expected = (const char *const *)manifest->expected.argv,
		.search_from_ns = screens ? manifest->window.search_from_ns : 0,
		.search_until_ns = screens ? manifest->window.search_until_ns : 0,
		.most_incidents = WINDOW_MOST_STALLS,
		.cpus = settings->traced,
		.has_other_cpus = settings->has_other_cpus,
		.has_all_wakings = has_history(&manifest->session),
		.ends_throttling = ends_throttling,
		.context = traced,
	};
	trace_index_init(&traced->index, &traced->trace);
}

int stalls_break_down(struct traced_capture *traced, const struct capture *capture,
		      struct session *session)
{
	const struct window *window = &capture->manifest.window;
	int refused_lines;

	*traced = (struct traced_capture){ &capture->machine, .session = session };
	index_trace(traced, capture);
	refused_lines = drop_unknown_threads(session, &traced->tasks);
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
