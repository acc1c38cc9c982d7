#include "watch/record/admission.h"

#include "analysis/cause.h"
#include "ui/log.h"
#include "watch/detect/detector.h"

/* These bound the perfs, the memory and the temporary files, however slow the output is. */
#define RECORDINGS_AT_ONCE 4
#define SESSIONS_UNWRITTEN 16
#define TAKES_UNWRITTEN 64

/* About what the shortest session takes to convert. */
#define CONVERSION_NS (400 * MILLISECOND_NS)

/* Notes must not push the sessions out of a rotated output. */
#define NOTES_AN_HOUR 600

struct census {
	int recording;
	int requested;
	int sessions;
	int jobs;
};

static struct census take_census(const struct sessions *sessions)
{
	struct census census = { 0 };

	for (const struct job *job = sessions->jobs; job; job = job->next, census.jobs++) {
		census.recording += job_is_session(job);
		census.requested += job->session.kind == SESSION_CONTROL;
	}
	census.sessions = census.recording;
	for (const struct job *job = sessions->job_queue->jobs; job; job = job->next) {
		census.jobs++;
		census.sessions += job_is_session(job);
	}
	return census;
}

bool admission_is_closed(const struct admission *admission)
{
	int count = admission->sessions->settings->count;

	return admission->sessions->stopped_ns != NEVER_NS ||
	       (count && admission->sessions_begun >= count);
}

static int64_t cooled_ns(const struct sessions *sessions)
{
	if (!sessions->settings->cooldown_ns)
		return 0;
	if (take_census(sessions).recording)
		return NEVER_NS;
	return sessions->last_end_ns ? sessions->last_end_ns + sessions->settings->cooldown_ns : 0;
}

/* Why a stall can have no new session; or NULL, and then it has been paid for. */
static const char *refuse_session(struct admission *admission)
{
	struct census census = take_census(admission->sessions);
	int64_t now_ns = clock_now_ns();

	if (admission_is_closed(admission))
		return "the last session has begun";
	if (now_ns < cooled_ns(admission->sessions))
		return "within --cooldown";
	if (census.recording >= RECORDINGS_AT_ONCE)
		return "too many recordings at once";
	if (census.sessions >= SESSIONS_UNWRITTEN)
		return "too many sessions wait to be written";
	if (!budget_spend(&admission->for_stalls, admission->sessions->settings->sessions_an_hour,
			  now_ns))
		return "beyond --max-sessions";
	admission->sessions_begun++;
	return NULL;
}

/* When sessions queue up, fewer and longer ones let the worker catch up, and leave no stall out. */
static struct job *begin_session(struct sessions *sessions)
{
	int queued = MAX(take_census(sessions).sessions - 1, 0);
	struct job *job = sessions_add(sessions, SESSION_WATCHDOG);

	job->linger_ns = queued * CONVERSION_NS;
	return job;
}

static void add_incident(struct job *job, const struct incident *incident)
{
	struct session *session = &job->session;

	*MEMORY_PUSH(session->incidents, session->incident_count, session->incident_capacity) =
		*incident;
}

static void add_glimpses(struct recording *recording, const struct incident *incident)
{
	size_t suspect = 0;

	for (size_t i = 0; i < RECORDING_GLIMPSES && suspect < incident->suspect_count; i++)
		if (!recording->glimpse_pids[i])
			recording->glimpse_pids[i] = incident->suspects[suspect++].pid;
}

static void profile(const struct admission *admission, struct job *job,
		    const struct incident *incident)
{
	const struct settings *settings = admission->sessions->settings;
	const struct stall *stall = &incident->stall;
	struct recording *recording = &job->recording;
	int64_t earliest_start_ns = stall->start_ns - rhythm_period_ns(settings->threshold_ns) / 2;

	add_incident(job, incident);
	add_glimpses(recording, incident);
	recording->urgent = true;
	cpus_add(&recording->cpus, stall->cpu);
	recording->from_ns = MIN(recording->from_ns, earliest_start_ns - settings->history_ns);
	job->last_trigger_ns = stall->trigger_ns;
	log_info("the heartbeat of cpu %d is late; profiling", stall->cpu);
}

static bool note(struct admission *admission, struct incident *incident, const char *reason)
{
	struct sessions *sessions = admission->sessions;
	struct metrics *metrics = sessions->job_queue->metrics;
	struct job *job;

	metrics->unprofiled_stalls += reason != NULL;
	if (take_census(sessions).jobs >= TAKES_UNWRITTEN ||
	    !budget_spend(&admission->for_notes,
			  sessions->settings->sessions_an_hour ? NOTES_AN_HOUR : 0,
			  clock_now_ns())) {
		if (!incident->judged)
			cause_decide(incident, &(struct sample_counts){ 0 });
		worker_announce(incident, reason);
		metrics_count_stall(metrics, incident->stall.cpu, incident->verdict.cause);
		incident_free(incident);
		return false;
	}
	job = sessions_add(sessions, SESSION_UNPROFILED);
	job->session.failure = reason ? text_duplicate(text_of(reason)) : NULL;
	add_incident(job, incident);
	return true;
}

bool admission_file_incident(struct admission *admission, struct incident *incident)
{
	struct job *job;
	const char *reason;

	if (incident->judged)
		return note(admission, incident, NULL);
	job = sessions_find_room(admission->sessions, incident->stall.cpu);
	reason = job ? NULL : refuse_session(admission);
	if (reason)
		return note(admission, incident, reason);
	profile(admission, job ?: begin_session(admission->sessions), incident);
	return true;
}

void admission_follow_stall(struct admission *admission, const struct stall *stall)
{
	struct sessions *sessions = admission->sessions;
	struct job *job;

	for (job = sessions->jobs; job; job = job->next)
		if (session_update_stall(&job->session, stall))
			return;
	if (job_queue_follow_stall(sessions->job_queue, stall) || stall->ongoing)
		return;
	log_info("the stall on cpu %d has ended, after %s", stall->cpu,
		 clock_duration(stall->end_ns - stall->start_ns).string);
	job = job_new(&sessions->workspace, SESSION_NONE);
	job->stall_ended = *stall;
	job_append(&sessions->job_queue->jobs, job);
}

void admission_tend(struct admission *admission, const cpu_set_t *cpus, struct wakeups *wakeups)
{
	struct sessions *sessions = admission->sessions;
	const struct settings *settings = sessions->settings;
	struct census census = take_census(sessions);
	struct job *job;

	/* Requests that come meanwhile add up to one. Half the room is kept for stalls. */
	if (!admission->requested || admission_is_closed(admission) || census.requested ||
	    !CPU_COUNT(cpus) || census.sessions >= SESSIONS_UNWRITTEN / 2)
		return;
	if (clock_now_ns() < cooled_ns(sessions)) {
		wakeups_at(wakeups, cooled_ns(sessions));
		return;
	}
	admission->requested = false;
	if (!budget_spend(&admission->for_requests, settings->sessions_an_hour, clock_now_ns())) {
		if (!admission->request_refused)
			log_warning("ignoring requests for a session: beyond --max-sessions");
		admission->request_refused = true;
		return;
	}
	admission->request_refused = false;
	admission->sessions_begun++;
	job = sessions_add(sessions, settings->oneshot ? SESSION_ONESHOT : SESSION_CONTROL);
	job->recording.cpus = *cpus;
	job->recording.from_ns -= settings->history_ns;
	if (!settings->oneshot)
		log_info("profiling cpu %s on request", cpus_format(cpus).string);
	wakeups_at(wakeups, 0);
}
