#include "watch/record/sessions.h"

#include <stdlib.h>

#include "ui/log.h"
#include "ui/quote.h"
#include "watch/write/convert.h"

/* A session grows for stalls that join it, up to this many times --duration. */
#define LONGEST_IN_DURATIONS 3

/* With --history a session holds the whole stall, unless it outlasts the trigger by this much. */
#define WAIT_FOR_END_NS (10 * SECOND_NS)

/* A stall without a profile is written once it has ended, or after this long. */
#define WAIT_FOR_NOTE_NS (2 * SECOND_NS)

/* For a cold recording that stands in for --history with --duration 0. */
#define STAND_IN_DURATION_NS SECOND_NS

static void counters_args(const struct session_counters *counters,
			  const struct recording *recording, struct args *args)
{
	char *path = memory_format("%scounters", recording->prefix);

	session_counters_args(counters, &recording->cpus, path, args);
	free(path);
}

int sessions_describe(const struct settings *settings, struct error *error)
{
	const struct recorder recorder = { recorder_kind_for(settings), settings,
					   .workspace = NULL };
	struct session_counters counters = { 0 };
	struct perf_plan plan = { .tied = true };

	if (settings_want_counters(settings)) {
		if (session_counters_prepare(&counters, settings->stat_set, settings->sampling.perf,
					     error) < 0)
			return -1;
		counters_args(&counters, &(struct recording){ .cpus = settings->cpus }, &plan.stat);
	}
	recorder.kind->describe(&recorder);
	if (plan.stat.count)
		perf_plan_print(&plan);
	convert_describe(settings);
	session_counters_free(&counters);
	return 0;
}

static int open_recorders(struct sessions *sessions, struct error *error)
{
	const struct recorder_kind *kind = recorder_kind_for(sessions->settings);
	struct error refusal = { 0 };

	if (kind != &recorder_cold) {
		sessions->waiting = sessions->cold;
		sessions->waiting.kind = kind;
		if (kind->open(&sessions->waiting, &refusal) == 0)
			return 0;
		sessions->waiting.kind = NULL;
		*error = refusal;
		if (refusal.usage)
			return -1;
	}
	if (recorder_cold.open(&sessions->cold, error) < 0)
		return error_prefix(error, "cannot profile cpu %s",
				    cpus_format(&sessions->settings->cpus).string);
	if (kind != &recorder_cold)
		log_warning("falling back from --%s to starting perf at each trigger: %s",
			    kind->name, refusal.message);
	return 0;
}

int sessions_open(struct sessions *sessions, struct error *error)
{
	const struct settings *settings = sessions->settings;

	sessions->stopped_ns = NEVER_NS;
	sessions->cold = (struct recorder){ &recorder_cold, settings, sessions->placement,
					    .workspace = &sessions->workspace };
	if (workspace_create(&sessions->workspace, error) < 0)
		return -1;

	/* A oneshot finds out in a moment anyway. */
	if (!settings->oneshot && open_recorders(sessions, error) < 0)
		return -1;
	if (!settings_want_counters(settings))
		return 0;
	return session_counters_prepare(&sessions->counters, settings->stat_set,
					settings->sampling.perf, error);
}

void sessions_close(struct sessions *sessions)
{
	while (sessions->jobs) {
		struct job *job = sessions->jobs;

		sessions->jobs = job->next;
		job_free(job);
	}
	if (sessions->waiting.kind)
		sessions->waiting.kind->close(&sessions->waiting);
	session_counters_free(&sessions->counters);
	workspace_remove(&sessions->workspace);
}

/* Cleaners of /tmp do not know how long we run. */
static void mend_workspace(struct sessions *sessions)
{
	struct error error;

	if (!workspace_is_gone(&sessions->workspace))
		return;
	workspace_remove(&sessions->workspace);
	if (workspace_create(&sessions->workspace, &error) < 0)
		log_error("%s", error.message);
	sessions_move(sessions, true);
}

struct job *sessions_add(struct sessions *sessions, enum session_kind trigger)
{
	struct job *job;

	mend_workspace(sessions);
	job = job_new(&sessions->workspace, trigger);
	job_append(&sessions->jobs, job);
	return job;
}

struct job *sessions_find_room(const struct sessions *sessions, int cpu)
{
	int64_t longest_ns = (LONGEST_IN_DURATIONS - 1) * sessions->settings->duration_ns;
	int64_t now_ns = clock_now_ns();

	for (struct job *job = sessions->jobs; job; job = job->next) {
		const struct recording *recording = &job->recording;
		const struct recorder *recorder = recording->recorder;

		if (!job_is_session(job) || job->session.incident_count == TAKE_INCIDENTS ||
		    recording->state != RECORDING_ON || now_ns >= recording->until_ns)
			continue;
		if (!recorder)
			return job;
		if ((recorder->kind->sees_all_cpus || cpus_has(&recording->cpus, cpu)) &&
		    (!recording->sampling_ns ||
		     now_ns - recording->sampling_ns <= MAX(longest_ns, job->linger_ns)))
			return job;
	}
	return NULL;
}

void sessions_alert(struct sessions *sessions)
{
	if (sessions->waiting.kind && sessions->waiting.kind->alert)
		sessions->waiting.kind->alert(&sessions->waiting);
}

void sessions_move(struct sessions *sessions, bool cpu_returned)
{
	recorder_cold.move(&sessions->cold, cpu_returned);
	if (sessions->waiting.kind)
		sessions->waiting.kind->move(&sessions->waiting, cpu_returned);
	for (const struct job *job = sessions->jobs; job; job = job->next)
		recorder_move_perf(&sessions->cold, &job->counters, ROLE_TRACKER);
	if (sessions->job_queue->worker.running)
		placement_apply(sessions->placement, sessions->job_queue->worker.pid, ROLE_WORKER);
}

static void start_counters(struct sessions *sessions, struct job *job)
{
	struct perf_plan plan = { .tied = true };
	struct error error;

	counters_args(&sessions->counters, &job->recording, &plan.stat);
	if (recorder_start_perf(&sessions->cold, &job->counters, &plan, ROLE_TRACKER, NULL,
				&error) < 0)
		log_warning("%s", error.message);
}

/* While the waiting perf is down, a cold one is better than none. */
static void start_recording(struct sessions *sessions, struct job *job)
{
	struct recording *recording = &job->recording;
	struct session *session = &job->session;

	session->event = text_duplicate(text_of(sessions->settings->sampling.event));
	session->frequency_hz = sessions->settings->sampling.frequency_hz;
	if ((!sessions->waiting.kind ||
	     recorder_begin(&sessions->waiting, recording, &recording->failure) < 0) &&
	    recorder_begin(&sessions->cold, recording, &recording->failure) < 0) {
		recording->failed = true;
		recording->state = RECORDING_OVER;
		return;
	}
	session->recorder = text_duplicate(text_of(recording->recorder->kind->name));
	if (settings_want_counters(sessions->settings))
		start_counters(sessions, job);
}

/* --duration counts from the first sample, or from the trigger of the last stall to join. */
static int64_t planned_end_ns(const struct sessions *sessions, const struct job *job)
{
	const struct recording *recording = &job->recording;
	bool sees_the_past = recording->recorder->kind->sees_the_past;
	int64_t duration_ns = sessions->settings->duration_ns;
	int64_t end_ns;

	if (!recording->sampling_ns)
		return NEVER_NS;
	if (!duration_ns && !sees_the_past)
		duration_ns = STAND_IN_DURATION_NS;
	end_ns = MAX(recording->sampling_ns, job->last_trigger_ns) + duration_ns;
	end_ns = MAX(end_ns, recording->sampling_ns + job->linger_ns);
	for (size_t i = 0; sees_the_past && i < job->session.incident_count; i++) {
		const struct stall *stall = &job->session.incidents[i].stall;

		end_ns = MAX(end_ns,
			     stall->ongoing ? stall->trigger_ns + WAIT_FOR_END_NS : stall->end_ns);
	}
	return end_ns;
}

static void plan_take(struct sessions *sessions, struct job *job, struct wakeups *wakeups)
{
	struct recording *recording = &job->recording;

	if (!job_is_session(job) || recording->state != RECORDING_ON)
		return;
	if (!recording->recorder)
		start_recording(sessions, job);
	if (recording->recorder) {
		recording->until_ns = MIN(planned_end_ns(sessions, job), sessions->stopped_ns);
		wakeups_at(wakeups, recording->until_ns);
	}
}

static bool is_complete(const struct sessions *sessions, struct job *job, struct wakeups *wakeups)
{
	int64_t note_due_ns = MIN(job->last_trigger_ns + WAIT_FOR_NOTE_NS, sessions->stopped_ns);

	if (!job_is_session(job)) {
		wakeups_at(wakeups, note_due_ns);
		return !job_has_ongoing_stall(job) || clock_now_ns() >= note_due_ns;
	}
	if (job->recording.state != RECORDING_ON)
		perf_session_stop(&job->counters);
	else if (job->recording.sampling_ns && job->recording.until_ns == NEVER_NS)
		wakeups_at(wakeups, 0);
	return !perf_session_poll(&job->counters, wakeups) &&
	       job->recording.state == RECORDING_OVER;
}

void sessions_tend(struct sessions *sessions, struct wakeups *wakeups)
{
	for (struct job *job = sessions->jobs; job; job = job->next)
		plan_take(sessions, job, wakeups);
	recorder_cold.tend(&sessions->cold, wakeups);
	if (sessions->waiting.kind) {
		if (sessions->waiting.failures)
			mend_workspace(sessions);
		sessions->job_queue->metrics->failures += sessions->waiting.failures;
		sessions->waiting.failures = 0;
		sessions->waiting.kind->tend(&sessions->waiting, wakeups);
	}
	for (struct job **link = &sessions->jobs; *link;) {
		struct job *job = *link;

		if (!is_complete(sessions, job, wakeups)) {
			link = &job->next;
			continue;
		}
		*link = job->next;
		perf_session_release(&job->counters);
		job->session.cpus = job->recording.cpus;
		if (job_is_session(job))
			sessions->last_end_ns = clock_now_ns();
		job_append(&sessions->job_queue->jobs, job);
	}
}
