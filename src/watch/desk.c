#include "watch/desk.h"

#include "report/cause.h"
#include "sys/log.h"
#include "watch/detector.h"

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
	int takes;
};

static struct census take_census(const struct studio *studio)
{
	struct census census = { 0 };

	for (const struct take *take = studio->takes; take; take = take->next, census.takes++) {
		census.recording += take_is_session(take);
		census.requested += take->session.trigger == TRIGGER_CONTROL;
	}
	census.sessions = census.recording;
	for (const struct take *take = studio->backlog->takes; take; take = take->next) {
		census.takes++;
		census.sessions += take_is_session(take);
	}
	return census;
}

bool desk_is_closed(const struct desk *desk)
{
	int count = desk->studio->settings->count;

	return desk->studio->stopped_ns != NEVER_NS || (count && desk->sessions_begun >= count);
}

static int64_t cooled_ns(const struct studio *studio)
{
	if (!studio->settings->cooldown_ns)
		return 0;
	if (take_census(studio).recording)
		return NEVER_NS;
	return studio->last_end_ns ? studio->last_end_ns + studio->settings->cooldown_ns : 0;
}

/* Why a stall can have no new session; or NULL, and then it has been paid for. */
static const char *refuse_session(struct desk *desk)
{
	struct census census = take_census(desk->studio);
	int64_t now_ns = clock_now_ns();

	if (desk_is_closed(desk))
		return "the last session has begun";
	if (now_ns < cooled_ns(desk->studio))
		return "within --cooldown";
	if (census.recording >= RECORDINGS_AT_ONCE)
		return "too many recordings at once";
	if (census.sessions >= SESSIONS_UNWRITTEN)
		return "too many sessions wait to be written";
	if (!budget_spend(&desk->for_stalls, desk->studio->settings->sessions_an_hour, now_ns))
		return "beyond --max-sessions";
	desk->sessions_begun++;
	return NULL;
}

/* When sessions queue up, fewer and longer ones let the worker catch up, and leave no stall out. */
static struct take *begin_session(struct studio *studio)
{
	int queued = MAX(take_census(studio).sessions - 1, 0);
	struct take *take = studio_add(studio, TRIGGER_WATCHDOG);

	take->linger_ns = queued * CONVERSION_NS;
	return take;
}

static void add_incident(struct take *take, const struct incident *incident)
{
	struct session *session = &take->session;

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

static void profile(const struct desk *desk, struct take *take, const struct incident *incident)
{
	const struct settings *settings = desk->studio->settings;
	const struct stall *stall = &incident->stall;
	struct recording *recording = &take->recording;
	int64_t earliest_start_ns = stall->start_ns - rhythm_period_ns(settings->threshold_ns) / 2;

	add_incident(take, incident);
	add_glimpses(recording, incident);
	recording->urgent = true;
	cpus_add(&recording->cpus, stall->cpu);
	recording->from_ns = MIN(recording->from_ns, earliest_start_ns - settings->history_ns);
	take->last_trigger_ns = stall->trigger_ns;
	log_info("the heartbeat of cpu %d is late; profiling", stall->cpu);
}

static bool note(struct desk *desk, struct incident *incident, const char *reason)
{
	struct studio *studio = desk->studio;
	struct metrics *metrics = studio->backlog->metrics;
	struct take *take;

	metrics->unprofiled_stalls += reason != NULL;
	if (take_census(studio).takes >= TAKES_UNWRITTEN ||
	    !budget_spend(&desk->for_notes, studio->settings->sessions_an_hour ? NOTES_AN_HOUR : 0,
			  clock_now_ns())) {
		if (!incident->judged)
			cause_decide(incident, &(struct sample_counts){ 0 });
		worker_announce(incident, reason);
		metrics_count_stall(metrics, incident->stall.cpu, incident->verdict.cause);
		incident_free(incident);
		return false;
	}
	take = studio_add(studio, TRIGGER_UNPROFILED);
	take->session.failure = reason ? text_duplicate(text_of(reason)) : NULL;
	add_incident(take, incident);
	return true;
}

bool desk_file_incident(struct desk *desk, struct incident *incident)
{
	struct take *take;
	const char *reason;

	if (incident->judged)
		return note(desk, incident, NULL);
	take = studio_find_room(desk->studio, incident->stall.cpu);
	reason = take ? NULL : refuse_session(desk);
	if (reason)
		return note(desk, incident, reason);
	profile(desk, take ?: begin_session(desk->studio), incident);
	return true;
}

void desk_follow_stall(struct desk *desk, const struct stall *stall)
{
	struct studio *studio = desk->studio;
	struct take *take;

	for (take = studio->takes; take; take = take->next)
		if (session_update_stall(&take->session, stall))
			return;
	if (backlog_follow_stall(studio->backlog, stall) || stall->ongoing)
		return;
	log_info("the stall on cpu %d has ended, after %s", stall->cpu,
		 clock_duration(stall->end_ns - stall->start_ns).string);
	take = take_new(&studio->workspace, TRIGGER_NONE);
	take->stall_ended = *stall;
	take_append(&studio->backlog->takes, take);
}

void desk_tend(struct desk *desk, const cpu_set_t *cpus, struct wakeups *wakeups)
{
	struct studio *studio = desk->studio;
	const struct settings *settings = studio->settings;
	struct census census = take_census(studio);
	struct take *take;

	/* Requests that come meanwhile add up to one. Half the room is kept for stalls. */
	if (!desk->requested || desk_is_closed(desk) || census.requested || !CPU_COUNT(cpus) ||
	    census.sessions >= SESSIONS_UNWRITTEN / 2)
		return;
	if (clock_now_ns() < cooled_ns(studio)) {
		wakeups_at(wakeups, cooled_ns(studio));
		return;
	}
	desk->requested = false;
	if (!budget_spend(&desk->for_requests, settings->sessions_an_hour, clock_now_ns())) {
		if (!desk->request_refused)
			log_warning("ignoring requests for a session: beyond --max-sessions");
		desk->request_refused = true;
		return;
	}
	desk->request_refused = false;
	desk->sessions_begun++;
	take = studio_add(studio, settings->oneshot ? TRIGGER_ONESHOT : TRIGGER_CONTROL);
	take->recording.cpus = *cpus;
	take->recording.from_ns -= settings->history_ns;
	if (!settings->oneshot)
		log_info("profiling cpu %s on request", cpus_format(cpus).string);
	wakeups_at(wakeups, 0);
}
