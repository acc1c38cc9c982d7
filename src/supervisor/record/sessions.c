#include "supervisor/record/sessions.h"

#include <stdlib.h>

#include "supervisor/record/kinds.h"
#include "supervisor/record/perf_daemon.h"
#include "supervisor/record/room.h"
#include "supervisor/record/size_limit.h"
#include "supervisor/record/upkeep.h"
#include "ui/log.h"

/* A session grows for stalls that join it, up to this many times --duration. */
#define LONGEST_IN_DURATIONS 3

/* With --history a session holds the whole stall, unless it outlasts the trigger by this much. */
#define WAIT_FOR_END_NS (10 * SECOND_NS)

/* A loop that hangs is worth knowing of sooner. */
#define WAIT_FOR_CYCLE_NS (2 * SECOND_NS)

/* A stall without a profile is written once it has ended, or after this long. */
#define WAIT_FOR_NOTE_NS (2 * SECOND_NS)

/* For a cold recording that stands in for --history with --duration 0. */
#define STAND_IN_DURATION_NS SECOND_NS

/*
 * A stall that goes on is known to last only until the latest look at it. Its samples count up to
 * there, and without samples the verdict rests on those looks, which need this long.
 */
#define WAIT_FOR_LOOKS_NS (100 * MILLISECOND_NS)

/* A screened window is as long as --duration, within these. The recording goes on for as long
 * again. */
#define SHORTEST_WINDOW_NS SECOND_NS
#define LONGEST_WINDOW_NS (5 * SECOND_NS)

/*
 * Misses come in runs, and even an idle-class worker takes a tick from a normal thread. So a
 * session of misses ends, and is explained, only after a quiet time.
 */
#define QUIET_NS SECOND_NS
#define LONGEST_GATHERING_NS (4 * SECOND_NS)

#define PROGRESS_INTERVAL_NS (100 * MILLISECOND_NS)

struct open_session {
	struct open_session *next;
	struct recording recording;
	struct perf_session counters; /* the perf stat of --stat */
	struct size_limit size;
	int64_t recorded_ns; /* when the recording was over; 0 until then */
	int64_t last_trigger_ns;
	int64_t linger_ns; /* it records, and takes in stalls, for at least this long */
};

static struct perf_plan plan_counters(const struct session_counters *counters,
				      const struct job *job)
{
	struct perf_plan plan = { .tied = true };

	session_counters_args(counters, &job->window.cpus, job_path(job, "counters").string,
			      &plan.stat);
	return plan;
}

static int prepare_counters(struct session_counters *counters, const struct settings *settings,
			    int converter_fd, struct error *error)
{
	if (!settings_want_counters(settings))
		return 0;
	return session_counters_prepare(counters, converter_fd, settings->stat_set,
					settings->sampling.perf, error);
}

int sessions_describe(const struct settings *settings, int converter_fd, struct error *error)
{
	const struct job job = { .window.cpus = settings->traced };
	struct session_counters counters = { 0 };
	struct perf_plan plan;

	if (prepare_counters(&counters, settings, converter_fd, error) < 0)
		return -1;
	recorder_set_describe(settings, &job);
	if (settings_want_counters(settings)) {
		plan = plan_counters(&counters, &job);
		perf_plan_print(&plan);
		args_free(&counters.events);
	}
	return 0;
}

bool sessions_have_trace(const struct sessions *sessions)
{
	return sessions->recorders.cold.tracing;
}

bool sessions_have_history(const struct sessions *sessions)
{
	return sessions->recorders.waiting.kind == &recorder_history &&
	       sessions->recorders.waiting.tracing;
}

void sessions_finish_scanning(const struct sessions *sessions, int64_t time_ns)
{
	sessions->recorders.waiting.daemon->scanning.order.stop_ns = time_ns;
}

struct findings *sessions_findings(const struct sessions *sessions)
{
	return &sessions->recorders.waiting.daemon->scanning.findings;
}

int64_t sessions_traced_since_ns(const struct sessions *sessions)
{
	return sessions->recorders.waiting.daemon->whole_ns;
}

void sessions_discard(struct sessions *sessions, const struct job *jobs, int64_t now_ns)
{
	struct recorder *waiting = &sessions->recorders.waiting;

	if (!waiting->kind)
		return;
	upkeep_discard(waiting, jobs, now_ns);

	/* The kernel takes a second to let go of the tracepoints, and can do that meanwhile. */
	if (sessions->stopped_ns != NEVER_NS && !sessions->open && waiting->daemon->running)
		perf_daemon_stop(waiting->daemon);
}

int sessions_open(struct sessions *sessions, const struct settings *settings,
		  const struct placement *placement, struct metrics *metrics, int converter_fd,
		  struct error *error)
{
	*sessions = (struct sessions){
		.settings = settings,
		.recorders.cold = { &recorder_cold, settings, placement, &sessions->workspace,
				    metrics, .converter_fd = converter_fd },
		.stopped_ns = NEVER_NS,
	};
	if (workspace_create(&sessions->workspace, error) < 0)
		return -1;

	/* A oneshot finds out in a moment anyway. */
	if (!settings->oneshot)
		room_check(&sessions->workspace, settings);
	if (!settings->oneshot && recorder_set_open(&sessions->recorders, error) < 0)
		return -1;
	return prepare_counters(&sessions->counters, settings, converter_fd, error);
}

/* Unlinks and frees the session, and returns its job. */
static struct job *remove_session(struct open_session **link)
{
	struct open_session *session = *link;
	struct job *job = session->recording.job;

	*link = session->next;
	perf_session_release(&session->counters);
	recorder_forget(&session->recording);
	free(session);
	return job;
}

void sessions_close(struct sessions *sessions)
{
	while (sessions->open)
		job_free(remove_session(&sessions->open));
	if (sessions->recorders.waiting.kind)
		sessions->recorders.waiting.kind->close(&sessions->recorders.waiting);
	args_free(&sessions->counters.events);
	workspace_remove(&sessions->workspace);
}

const char *sessions_recorder_name(const struct sessions *sessions)
{
	return (sessions->recorders.waiting.kind ?: &recorder_cold)->name;
}

void sessions_count(const struct sessions *sessions, struct backlog *backlog)
{
	for (const struct open_session *each = sessions->open; each; each = each->next) {
		const struct job *job = each->recording.job;

		backlog->jobs++;
		backlog->sessions += job_has_recording(job);
		backlog->recording += job_has_recording(job);
		backlog->requested += job->session.kind == SESSION_CONTROL;
	}
	backlog->last_end_ns = sessions->last_end_ns;
}

/* Cleaners of /tmp do not know how long we run. */
static void restore_workspace(struct sessions *sessions)
{
	struct error error;

	if (!workspace_is_gone(&sessions->workspace))
		return;
	workspace_remove(&sessions->workspace);
	if (workspace_create(&sessions->workspace, &error) < 0)
		log_error("%s", error.message);
}

/* It starts recording at the next sessions_poll(). */
static struct open_session *add_session(struct sessions *sessions, enum session_kind kind,
					enum window_kind window_kind, int64_t now_ns)
{
	struct open_session **end = &sessions->open;

	restore_workspace(sessions);
	while (*end)
		end = &(*end)->next;
	*end = memory_alloc(1, sizeof(**end));
	(*end)->recording.job = job_new(&sessions->workspace, kind, window_kind, now_ns);
	(*end)->last_trigger_ns = now_ns;
	return *end;
}

static void add_stall(const struct settings *settings, struct open_session *session,
		      const struct incident *incident)
{
	const struct stall *stall = &incident->stall;
	int64_t earliest_start_ns = stall->start_ns - settings->period_ns / 2;
	struct job *job = session->recording.job;

	job_add_incident(job, incident);
	cpus_add(&job->window.cpus, stall->cpu);
	job->window.from_ns = MIN(job->window.from_ns, earliest_start_ns - settings->history_ns);
	session->last_trigger_ns = stall->trigger_ns;
	log_info("the heartbeat of cpu %d is late; profiling", stall->cpu);
}

static bool has_room(const struct settings *settings, const struct open_session *session, int cpu,
		     int64_t now_ns)
{
	int64_t longest_ns = (LONGEST_IN_DURATIONS - 1) * settings->duration_ns;
	const struct recording *recording = &session->recording;
	const struct job *job = recording->job;

	if (!job_has_recording(job) || job->window.kind == WINDOW_MISSES ||
	    job->session.incident_count == WINDOW_MOST_STALLS || recording->state != RECORDING_ON ||
	    now_ns >= job->window.until_ns)
		return false;
	if (!recording->recorder)
		return true;
	if (!recording->recorder->kind->sees_all_cpus && !cpus_has(&job->window.cpus, cpu))
		return false;
	return !recording->sampling_ns ||
	       now_ns - recording->sampling_ns <= MAX(longest_ns, session->linger_ns);
}

bool sessions_join(struct sessions *sessions, const struct incident *incident, int64_t now_ns)
{
	struct open_session *session = sessions->open;

	while (session && !has_room(sessions->settings, session, incident->stall.cpu, now_ns))
		session = session->next;
	if (session)
		add_stall(sessions->settings, session, incident);
	return session;
}

void sessions_begin(struct sessions *sessions, const struct incident *incident, int64_t linger_ns,
		    int64_t now_ns)
{
	struct open_session *session =
		add_session(sessions, SESSION_WATCHDOG, WINDOW_STALLS, now_ns);

	session->linger_ns = linger_ns;
	add_stall(sessions->settings, session, incident);
}

void sessions_note(struct sessions *sessions, const struct incident *incident, const char *reason,
		   int64_t now_ns)
{
	struct job *job =
		add_session(sessions, SESSION_UNPROFILED, WINDOW_NONE, now_ns)->recording.job;

	job->session.failure = reason ? text_duplicate(text_of(reason)) : NULL;
	job_add_incident(job, incident);
}

struct job *sessions_gathering_misses(struct sessions *sessions, int64_t now_ns)
{
	for (struct open_session *each = sessions->open; each; each = each->next) {
		int64_t age_ns = now_ns - each->last_trigger_ns;

		if (each->recording.job->window.kind != WINDOW_MISSES ||
		    each->recording.state != RECORDING_ON ||
		    now_ns >= each->recording.job->window.until_ns || age_ns > each->linger_ns)
			continue;
		each->linger_ns =
			MAX(each->linger_ns, MIN(age_ns + QUIET_NS, LONGEST_GATHERING_NS));
		return each->recording.job;
	}
	return NULL;
}

struct job *sessions_begin_misses(struct sessions *sessions, const cpu_set_t *cpus,
				  int64_t linger_ns, int64_t now_ns)
{
	struct open_session *session =
		add_session(sessions, SESSION_WATCHDOG, WINDOW_MISSES, now_ns);
	struct job *job = session->recording.job;

	session->linger_ns = MAX(linger_ns, QUIET_NS);
	job->window.cpus = *cpus;
	return job;
}

void sessions_begin_requested(struct sessions *sessions, const cpu_set_t *cpus,
			      enum window_kind kind, int64_t now_ns)
{
	bool oneshot = sessions->settings->oneshot;
	struct window *window = &add_session(sessions, oneshot ? SESSION_ONESHOT : SESSION_CONTROL,
					     WINDOW_STALLS, now_ns)
					 ->recording.job->window;

	window->cpus = *cpus;
	window->from_ns -= sessions->settings->history_ns;
	if (kind == WINDOW_LONGEST && sessions_have_history(sessions)) {
		window->kind = WINDOW_LONGEST;
		window->search_from_ns = window->from_ns;
		window->search_until_ns = now_ns;
	}
	if (!oneshot)
		log_info("profiling cpu %s on request", cpus_format(cpus).string);
}

int64_t sessions_begin_screening(struct sessions *sessions, const cpu_set_t *cpus, int64_t from_ns,
				 int64_t now_ns)
{
	const struct settings *settings = sessions->settings;
	int64_t window_ns = MIN(MAX(settings->duration_ns, SHORTEST_WINDOW_NS), LONGEST_WINDOW_NS);
	struct open_session *session =
		add_session(sessions, SESSION_WATCHDOG, WINDOW_SCREENING, now_ns);
	struct job *job = session->recording.job;

	job->window.cpus = *cpus;
	job->window.from_ns = from_ns - recorder_reach_ns(settings);
	job->window.search_from_ns = from_ns;
	job->window.search_until_ns = now_ns + window_ns;
	session->linger_ns = 2 * window_ns;
	return job->window.search_until_ns;
}

bool sessions_follow_stall(struct sessions *sessions, const struct stall *stall)
{
	for (struct open_session *each = sessions->open; each; each = each->next)
		if (session_update_stall(&each->recording.job->session, stall))
			return true;
	return false;
}

void sessions_alert(struct sessions *sessions)
{
	if (sessions->recorders.waiting.kind && sessions->recorders.waiting.kind->alert)
		sessions->recorders.waiting.kind->alert(&sessions->recorders.waiting);
}

void sessions_place(struct sessions *sessions, bool restart)
{
	recorder_cold.place(&sessions->recorders.cold, restart);
	if (sessions->recorders.waiting.kind)
		sessions->recorders.waiting.kind->place(&sessions->recorders.waiting, restart);
	for (const struct open_session *each = sessions->open; each; each = each->next)
		recorder_place_perf(&sessions->recorders.cold, &each->counters, ROLE_TRACKER);
}

/* While the waiting perf is down, a cold one is better than none. */
static void start_recording(struct sessions *sessions, struct open_session *session)
{
	const struct settings *settings = sessions->settings;
	struct recording *recording = &session->recording;
	struct job *job = recording->job;
	struct error error;

	if (CPU_COUNT(&settings->sampled)) {
		job->session.event = text_duplicate(text_of(settings->sampling.event));
		job->session.frequency_hz = sampling_rate_hz(&settings->sampling);
	}
	job->session.has_stacks = settings->sampling.call_graph != CALL_GRAPH_NONE;
	job->session.has_trace = sessions_have_trace(sessions);
	if ((!sessions->recorders.waiting.kind ||
	     recorder_begin(&sessions->recorders.waiting, recording, &error) < 0) &&
	    recorder_begin(&sessions->recorders.cold, recording, &error) < 0) {
		job_fail(job, &error);
		recording->state = RECORDING_OVER;
		return;
	}
	job->session.recorder = text_duplicate(text_of(recording->recorder->kind->name));
	if (settings_want_counters(settings) &&
	    recorder_start_perf(&sessions->recorders.cold, &session->counters,
				plan_counters(&sessions->counters, job), ROLE_TRACKER, &error) < 0)
		log_warning("%s", error.message);
}

/* --duration counts from the first sample, or from the trigger of the last stall to join. */
static int64_t planned_end_ns(const struct settings *settings, const struct open_session *session)
{
	const struct recording *recording = &session->recording;
	const struct session *facts = &recording->job->session;
	bool sees_the_past = recording->recorder->kind->sees_the_past;
	int64_t duration_ns =
		recording->job->window.kind == WINDOW_MISSES ? 0 : settings->duration_ns;
	int64_t end_ns;

	if (!recording->sampling_ns)
		return NEVER_NS;
	if (recording->job->window.kind == WINDOW_SCREENING)
		return recording->sampling_ns + session->linger_ns;
	if (!duration_ns && !sees_the_past)
		duration_ns = STAND_IN_DURATION_NS;
	end_ns = MAX(recording->sampling_ns, session->last_trigger_ns) + duration_ns;
	end_ns = MAX(end_ns, recording->sampling_ns + session->linger_ns);
	for (size_t i = 0; sees_the_past && i < facts->incident_count; i++) {
		const struct stall *stall = &facts->incidents[i].stall;
		int64_t wait_ns =
			stall->source == SOURCE_CYCLE ? WAIT_FOR_CYCLE_NS : WAIT_FOR_END_NS;

		end_ns = MAX(end_ns, stall->ongoing ? stall->trigger_ns + wait_ns : stall->end_ns);
	}
	return end_ns;
}

static void plan_session(struct sessions *sessions, struct open_session *session, int64_t now_ns,
			 struct wakeups *wakeups)
{
	struct recording *recording = &session->recording;
	struct job *job = recording->job;

	if (!job_has_recording(job) || recording->state != RECORDING_ON)
		return;
	if (!recording->recorder)
		start_recording(sessions, session);
	if (recording->recorder && !job->session.size_limit_bytes) {
		job->window.until_ns =
			MIN(planned_end_ns(sessions->settings, session), sessions->stopped_ns);
		size_limit_enforce(&session->size, recording, now_ns, wakeups);
		wakeups_at(wakeups, job->window.until_ns);
	}
}

static bool has_recorded(struct open_session *session, struct wakeups *wakeups)
{
	const struct recording *recording = &session->recording;

	if (recording->state != RECORDING_ON)
		perf_session_stop(&session->counters);
	else if (recording->sampling_ns && recording->job->window.until_ns == NEVER_NS)
		wakeups_at(wakeups, 0); /* sampling has just begun, so its end can be planned */
	return !perf_session_poll(&session->counters, wakeups) &&
	       recording->state == RECORDING_OVER;
}

static bool needs_another_look(const struct recording *recording)
{
	const struct job *job = recording->job;

	if (!job->session.incident_count || !job->session.incidents[0].stall.ongoing)
		return false;
	if (job->failure || !job_has_recording(job))
		return true;
	return !recording->recorder->kind->sees_the_past &&
	       job->session.incidents[0].stall.end_ns < job->window.until_ns;
}

static bool is_complete(const struct sessions *sessions, struct open_session *session,
			int64_t now_ns, struct wakeups *wakeups)
{
	const struct job *job = session->recording.job;
	int64_t due_ns = session->last_trigger_ns + WAIT_FOR_NOTE_NS;

	if (job_has_recording(job)) {
		if (!has_recorded(session, wakeups))
			return false;
		session->recorded_ns = session->recorded_ns ?: now_ns;
		due_ns = session->recorded_ns + WAIT_FOR_LOOKS_NS;
	}
	due_ns = MIN(due_ns, sessions->stopped_ns);
	if (now_ns >= due_ns || !needs_another_look(&session->recording))
		return true;
	wakeups_at(wakeups, due_ns);
	return false;
}

struct job *sessions_poll(struct sessions *sessions, int64_t now_ns, struct wakeups *wakeups)
{
	struct job *complete = NULL;
	struct job **end = &complete;

	for (struct open_session *each = sessions->open; each; each = each->next)
		plan_session(sessions, each, now_ns, wakeups);
	recorder_cold.poll(&sessions->recorders.cold, wakeups);
	if (sessions->recorders.waiting.kind)
		sessions->recorders.waiting.kind->poll(&sessions->recorders.waiting, wakeups);
	for (struct open_session **link = &sessions->open; *link;) {
		if (!is_complete(sessions, *link, now_ns, wakeups)) {
			link = &(*link)->next;
			continue;
		}
		*end = remove_session(link);
		if (job_has_recording(*end))
			sessions->last_end_ns = now_ns;
		end = &(*end)->next;
	}
	return complete;
}

void sessions_show_progress(const struct sessions *sessions, int64_t now_ns,
			    struct wakeups *wakeups)
{
	const struct recording *recording = sessions->open ? &sessions->open->recording : NULL;
	int64_t duration_ns = sessions->settings->duration_ns;
	int64_t done_ns;

	if (!recording) {
		log_progress_clear();
		return;
	}
	done_ns = recording->sampling_ns ? now_ns - recording->sampling_ns : 0;
	log_progress("profiling cpu %s: %.1f of %.1f s",
		     cpus_format(&recording->job->window.cpus).string,
		     (double)MIN(done_ns, duration_ns) / SECOND_NS,
		     (double)duration_ns / SECOND_NS);
	wakeups_at(wakeups, now_ns + PROGRESS_INTERVAL_NS);
}
