/*
 * The default recorder: nothing runs until the trigger, and each recording has perfs of its own.
 */
#include <unistd.h>

#include "supervisor/record/kinds.h"
#include "supervisor/record/saved_maps.h"
#include "ui/log.h"

/* A stall waits for the first sample, so its sampler starts at real-time priority. */
static bool has_stall(const struct recording *recording)
{
	enum session_kind kind = recording->job->session.kind;

	return kind == SESSION_WATCHDOG || kind == SESSION_UNPROFILED;
}

static enum role sampler_role(const struct recording *recording)
{
	bool starting = !recording->perfs[JOB_SAMPLER].ready_ns;

	return starting && clock_now_ns() < recording->boost_until_ns ? ROLE_STARTING :
									ROLE_SAMPLER;
}

static int start_perf(const struct recorder *recorder, struct recording *recording,
		      enum job_perf perf, enum role role, struct error *error)
{
	struct job *job = recording->job;
	const struct job_path path = job_data_path(job, perf, 0);
	int result = recorder_start_perf(recorder, &recording->perfs[perf],
					 recorder_plan(recorder, perf, &job->window.cpus,
						       path.string, &(struct trace_detail){ 0 }),
					 role, error);

	job->perf_pids[perf] = recording->perfs[perf].child.pid;
	return result;
}

static int begin(struct recorder *recorder, struct recording *recording, struct error *error)
{
	struct error ignored;

	if (has_stall(recording))
		recording->boost_until_ns = recorder->boost_until_ns = placement_boost_until_ns(
			recorder->placement, clock_now_ns(), recorder->boost_until_ns);
	saved_maps_write(recording->job);
	if (start_perf(recorder, recording, JOB_SAMPLER, sampler_role(recording), error) < 0)
		return -1;

	/* The sampler names most processes by itself, so it is worth having alone. */
	start_perf(recorder, recording, JOB_TRACKER,
		   recorder->settings->oneshot ? ROLE_EARLY_TRACKER : ROLE_TRACKER, &ignored);
	if (recorder->tracing && recording->job->session.kind != SESSION_CONTROL)
		start_perf(recorder, recording, JOB_TRACER, ROLE_SAMPLER, &ignored);
	return 0;
}

static void conclude(struct recording *recording)
{
	struct job *job = recording->job;
	struct error error;

	recording->state = RECORDING_OVER;

	/* At its limit of size it ends its command, and so fails, with its file whole. */
	job->file_counts[JOB_TRACER] = recording->perfs[JOB_TRACER].ready_ns != 0;
	if (perf_session_result(&recording->perfs[JOB_SAMPLER], &error) < 0) {
		job_fail(job, &error);
		return;
	}
	job->file_counts[JOB_SAMPLER] = 1;
	if (perf_session_result(&recording->perfs[JOB_TRACKER], &error) == 0)
		job->file_counts[JOB_TRACKER] = 1;
	else
		log_warning("some processes may lack names: %s", error.message);
}

/*
 * Unless a stall is waiting, a recording begins only when every process in it can be named. With
 * every CPU taken our perfs are real-time, so the hog cannot be sampled until they have all
 * started.
 */
static void note_beginning(struct recorder *recorder, struct recording *recording, bool tracking,
			   bool tracing)
{
	const struct perf_session *sampler = &recording->perfs[JOB_SAMPLER];
	const struct perf_session *tracker = &recording->perfs[JOB_TRACKER];
	const struct perf_session *tracer = &recording->perfs[JOB_TRACER];

	if (recording->sampling_ns || !sampler->ready_ns)
		return;
	if (has_stall(recording) &&
	    placement_realtime_priority(recorder->placement, ROLE_TRACKER)) {
		if ((!tracking || tracker->ready_ns) && (!tracing || tracer->ready_ns))
			recording->sampling_ns = clock_now_ns();
	} else if (has_stall(recording) || !tracking) {
		recording->sampling_ns = sampler->ready_ns;
	} else if (tracker->ready_ns) {
		recorder_place_perf(recorder, tracker, ROLE_TRACKER);
		recording->job->window.from_ns = recording->sampling_ns = clock_now_ns();
	}
}

static void end_boost(const struct recorder *recorder, struct recording *recording,
		      struct wakeups *wakeups)
{
	if (sampler_role(recording) == ROLE_STARTING) {
		wakeups_at(wakeups, recording->boost_until_ns);
	} else if (recording->boost_until_ns) {
		recorder_place_perf(recorder, &recording->perfs[JOB_SAMPLER], ROLE_SAMPLER);
		recording->boost_until_ns = 0;
	}
}

static void poll_recording(struct recorder *recorder, struct recording *recording,
			   struct wakeups *wakeups)
{
	struct perf_session *sampler = &recording->perfs[JOB_SAMPLER];
	struct perf_session *tracker = &recording->perfs[JOB_TRACKER];
	struct perf_session *tracer = &recording->perfs[JOB_TRACER];
	struct error ignored;
	bool sampling;
	bool tracking;
	bool tracing;

	if (clock_now_ns() >= recording->job->window.until_ns)
		perf_session_stop(sampler);
	sampling = perf_session_poll(sampler, wakeups);
	end_boost(recorder, recording, wakeups);
	if (!sampling || sampler->phase != PERF_RUNNING) {
		recording->state = RECORDING_CLOSING;
		perf_session_stop(tracker);
		perf_session_stop(tracer);
	}
	if (!sampling && perf_session_result(sampler, &ignored) < 0) {
		child_abandon(&tracker->child);
		child_abandon(&tracer->child);
	}
	tracking = perf_session_poll(tracker, wakeups);
	tracing = perf_session_poll(tracer, wakeups);
	if (recording->state == RECORDING_ON)
		note_beginning(recorder, recording, tracking, tracing);
	if (!sampling && !tracking && !tracing)
		conclude(recording);
}

static void poll_cold(struct recorder *recorder, struct wakeups *wakeups)
{
	for (struct recording *each = recorder->recordings; each; each = each->next)
		if (each->state != RECORDING_OVER)
			poll_recording(recorder, each, wakeups);
}

static void place(struct recorder *recorder, bool restart)
{
	(void)restart;
	for (const struct recording *each = recorder->recordings; each; each = each->next) {
		recorder_place_perf(recorder, &each->perfs[JOB_SAMPLER], sampler_role(each));
		recorder_place_perf(recorder, &each->perfs[JOB_TRACKER], ROLE_TRACKER);
		recorder_place_perf(recorder, &each->perfs[JOB_TRACER], ROLE_SAMPLER);
	}
}

static bool is_trial_over(const struct recorder *recorder)
{
	return recorder->recordings->state == RECORDING_OVER;
}

/* A perf that was too slow this once may not be at a stall. */
static bool was_slow(const struct recording *trial)
{
	const struct perf_session *sampler = &trial->perfs[JOB_SAMPLER];

	/* The tracer is killed too when the sampler fails. */
	return sampler->child.timed_out || (sampler->ready_ns && !sampler->child.status &&
					    trial->perfs[JOB_TRACER].child.timed_out);
}

/* A recording of no length: a refusal is then known now, and not at the first stall. */
static int make_trial_recording(struct recorder *recorder, struct error *error)
{
	struct job *job =
		job_new(recorder->workspace, SESSION_ONESHOT, WINDOW_STALLS, clock_now_ns());
	struct recording trial = { .job = job };
	int result;

	job->window.cpus = recorder->settings->traced;
	job->window.until_ns = 0;
	result = recorder_begin(recorder, &trial, error);
	if (result == 0) {
		recorder_poll_until(recorder, is_trial_over);
		result = perf_session_result(&trial.perfs[JOB_SAMPLER], error);
	}
	if (result == 0 && access(job_data_path(job, JOB_SAMPLER, 0).string, F_OK) < 0)
		result = error_set(error, "perf left no recording");
	if (result == 0 && recorder->tracing)
		result = perf_session_result(&trial.perfs[JOB_TRACER], error);
	if (result < 0 && was_slow(&trial)) {
		log_warning("a trial of perf took over %s, so stalls may go unrecorded: %s",
			    clock_duration(PERF_TIMEOUT_NS).string, error->message);
		result = 0;
	}
	recorder_forget(&trial);
	job_free(job);
	return result;
}

const struct recorder_kind recorder_cold = {
	.name = "cold",
	.open = make_trial_recording,
	.begin = begin,
	.poll = poll_cold,
	.place = place,
};
