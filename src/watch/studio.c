#include "watch/studio.h"

#include <stdlib.h>

#include "sys/log.h"
#include "watch/convert.h"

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
	tether_args(args);
	free(path);
}

int studio_describe(const struct settings *settings, struct error *error)
{
	const struct recorder recorder = { recorder_kind_for(settings), settings,
					   .workspace = NULL };
	struct session_counters counters = { 0 };
	struct args args = { 0 };

	if (settings_want_counters(settings)) {
		if (session_counters_prepare(&counters, settings->stat_set, settings->sampling.perf,
					     error) < 0)
			return -1;
		counters_args(&counters, &(struct recording){ .cpus = settings->cpus }, &args);
	}
	recorder.kind->describe(&recorder);
	if (args.count)
		args_print(&args);
	convert_describe(settings);
	args_free(&args);
	session_counters_free(&counters);
	return 0;
}

static int open_recorders(struct studio *studio, struct error *error)
{
	const struct recorder_kind *kind = recorder_kind_for(studio->settings);
	struct error refusal = { 0 };

	if (kind != &recorder_cold) {
		studio->waiting = studio->cold;
		studio->waiting.kind = kind;
		if (kind->open(&studio->waiting, &refusal) == 0)
			return 0;
		studio->waiting.kind = NULL;
		*error = refusal;
		if (refusal.usage)
			return -1;
	}
	if (recorder_cold.open(&studio->cold, error) < 0)
		return error_prefix(error, "cannot profile cpu %s",
				    cpus_format(&studio->settings->cpus).string);
	if (kind != &recorder_cold)
		log_warning("falling back from --%s to starting perf at each trigger: %s",
			    kind->name, refusal.message);
	return 0;
}

int studio_open(struct studio *studio, struct error *error)
{
	const struct settings *settings = studio->settings;

	studio->stopped_ns = NEVER_NS;
	studio->cold = (struct recorder){ &recorder_cold, settings, studio->placement,
					  .workspace = &studio->workspace };
	if (workspace_create(&studio->workspace, error) < 0)
		return -1;

	/* A oneshot finds out in a moment anyway. */
	if (!settings->oneshot && open_recorders(studio, error) < 0)
		return -1;
	if (!settings_want_counters(settings))
		return 0;
	return session_counters_prepare(&studio->counters, settings->stat_set,
					settings->sampling.perf, error);
}

void studio_close(struct studio *studio)
{
	while (studio->takes) {
		struct take *take = studio->takes;

		studio->takes = take->next;
		take_free(take);
	}
	if (studio->waiting.kind)
		studio->waiting.kind->close(&studio->waiting);
	session_counters_free(&studio->counters);
	workspace_remove(&studio->workspace);
}

/* Cleaners of /tmp do not know how long we run. */
static void mend_workspace(struct studio *studio)
{
	struct error error;

	if (!workspace_is_gone(&studio->workspace))
		return;
	workspace_remove(&studio->workspace);
	if (workspace_create(&studio->workspace, &error) < 0)
		log_error("%s", error.message);
	studio_move(studio, true);
}

struct take *studio_add(struct studio *studio, enum trigger trigger)
{
	struct take *take;

	mend_workspace(studio);
	take = take_new(&studio->workspace, trigger);
	take_append(&studio->takes, take);
	return take;
}

struct take *studio_find_room(const struct studio *studio, int cpu)
{
	int64_t longest_ns = (LONGEST_IN_DURATIONS - 1) * studio->settings->duration_ns;
	int64_t now_ns = clock_now_ns();

	for (struct take *take = studio->takes; take; take = take->next) {
		const struct recording *recording = &take->recording;
		const struct recorder *recorder = recording->recorder;

		if (!take_is_session(take) || take->session.incident_count == TAKE_INCIDENTS ||
		    recording->state != RECORDING_ON || now_ns >= recording->until_ns)
			continue;
		if (!recorder)
			return take;
		if ((recorder->kind->sees_all_cpus || cpus_has(&recording->cpus, cpu)) &&
		    (!recording->sampling_ns ||
		     now_ns - recording->sampling_ns <= MAX(longest_ns, take->linger_ns)))
			return take;
	}
	return NULL;
}

void studio_alert(struct studio *studio)
{
	if (studio->waiting.kind && studio->waiting.kind->alert)
		studio->waiting.kind->alert(&studio->waiting);
}

void studio_move(struct studio *studio, bool cpu_returned)
{
	recorder_cold.move(&studio->cold, cpu_returned);
	if (studio->waiting.kind)
		studio->waiting.kind->move(&studio->waiting, cpu_returned);
	for (const struct take *take = studio->takes; take; take = take->next)
		recorder_move_perf(&studio->cold, &take->counters, ROLE_TRACKER);
	if (studio->backlog->worker.running)
		placement_apply(studio->placement, studio->backlog->worker.pid, ROLE_WORKER);
}

static void start_counters(struct studio *studio, struct take *take)
{
	struct args args = { 0 };
	struct error error;

	counters_args(&studio->counters, &take->recording, &args);
	if (recorder_start_perf(&studio->cold, &take->counters, &args, (struct child_plan){ 0 },
				ROLE_TRACKER, NULL, &error) < 0)
		log_warning("%s", error.message);
	args_free(&args);
}

/* While the waiting perf is down, a cold one is better than none. */
static void start_recording(struct studio *studio, struct take *take)
{
	struct recording *recording = &take->recording;
	struct session *session = &take->session;

	session->event = text_duplicate(text_of(studio->settings->sampling.event));
	session->frequency_hz = studio->settings->sampling.frequency_hz;
	if ((!studio->waiting.kind ||
	     recorder_begin(&studio->waiting, recording, &recording->failure) < 0) &&
	    recorder_begin(&studio->cold, recording, &recording->failure) < 0) {
		recording->failed = true;
		recording->state = RECORDING_OVER;
		return;
	}
	session->recorder = text_duplicate(text_of(recording->recorder->kind->name));
	if (settings_want_counters(studio->settings))
		start_counters(studio, take);
}

/* --duration counts from the first sample, or from the trigger of the last stall to join. */
static int64_t planned_end_ns(const struct studio *studio, const struct take *take)
{
	const struct recording *recording = &take->recording;
	bool sees_the_past = recording->recorder->kind->sees_the_past;
	int64_t duration_ns = studio->settings->duration_ns;
	int64_t end_ns;

	if (!recording->sampling_ns)
		return NEVER_NS;
	if (!duration_ns && !sees_the_past)
		duration_ns = STAND_IN_DURATION_NS;
	end_ns = MAX(recording->sampling_ns, take->last_trigger_ns) + duration_ns;
	end_ns = MAX(end_ns, recording->sampling_ns + take->linger_ns);
	for (size_t i = 0; sees_the_past && i < take->session.incident_count; i++) {
		const struct stall *stall = &take->session.incidents[i].stall;

		end_ns = MAX(end_ns,
			     stall->ongoing ? stall->trigger_ns + WAIT_FOR_END_NS : stall->end_ns);
	}
	return end_ns;
}

static void plan_take(struct studio *studio, struct take *take, struct wakeups *wakeups)
{
	struct recording *recording = &take->recording;

	if (!take_is_session(take) || recording->state != RECORDING_ON)
		return;
	if (!recording->recorder)
		start_recording(studio, take);
	if (recording->recorder) {
		recording->until_ns = MIN(planned_end_ns(studio, take), studio->stopped_ns);
		wakeups_at(wakeups, recording->until_ns);
	}
}

static bool is_complete(const struct studio *studio, struct take *take, struct wakeups *wakeups)
{
	int64_t note_due_ns = MIN(take->last_trigger_ns + WAIT_FOR_NOTE_NS, studio->stopped_ns);

	if (!take_is_session(take)) {
		wakeups_at(wakeups, note_due_ns);
		return !take_has_ongoing_stall(take) || clock_now_ns() >= note_due_ns;
	}
	if (take->recording.state != RECORDING_ON)
		tether_end(&take->counters);
	else if (take->recording.sampling_ns && take->recording.until_ns == NEVER_NS)
		wakeups_at(wakeups, 0);
	return !tether_tend(&take->counters, wakeups) && take->recording.state == RECORDING_OVER;
}

void studio_tend(struct studio *studio, struct wakeups *wakeups)
{
	for (struct take *take = studio->takes; take; take = take->next)
		plan_take(studio, take, wakeups);
	recorder_cold.tend(&studio->cold, wakeups);
	if (studio->waiting.kind) {
		if (studio->waiting.failures)
			mend_workspace(studio);
		studio->backlog->metrics->failures += studio->waiting.failures;
		studio->waiting.failures = 0;
		studio->waiting.kind->tend(&studio->waiting, wakeups);
	}
	for (struct take **link = &studio->takes; *link;) {
		struct take *take = *link;

		if (!is_complete(studio, take, wakeups)) {
			link = &take->next;
			continue;
		}
		*link = take->next;
		tether_release(&take->counters);
		take->session.cpus = take->recording.cpus;
		if (take_is_session(take))
			studio->last_end_ns = clock_now_ns();
		take_append(&studio->backlog->takes, take);
	}
}
