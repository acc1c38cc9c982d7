/*
 * The default recorder: nothing runs until the trigger, and each recording has perfs of its own.
 */
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "sys/clock.h"
#include "ui/log.h"
#include "ui/quote.h"
#include "watch/record/recorder.h"
#include "watch/service/async_io.h"

static void plan_perfs(const struct settings *settings, const struct recording *recording,
		       struct perf_plan *sampler, struct perf_plan *tracker)
{
	static char paths[2][PATH_MAX];

	snprintf(paths[0], PATH_MAX, "%ssamples.data", recording->prefix);
	snprintf(paths[1], PATH_MAX, "%stasks.data", recording->prefix);
	*sampler = (struct perf_plan){ sampling_spec(&settings->sampling, &recording->cpus),
				       .tied = true };
	*tracker = (struct perf_plan){ sampling_tracker_spec(&settings->sampling), .tied = true };
	sampler->record.path = paths[0];
	tracker->record.path = paths[1];
}

static void describe(const struct recorder *recorder)
{
	const struct recording recording = { .cpus = recorder->settings->cpus };
	struct perf_plan sampler, tracker;

	plan_perfs(recorder->settings, &recording, &sampler, &tracker);
	perf_plan_print(&sampler);
	perf_plan_print(&tracker);
}

static enum role sampler_role(const struct recording *recording)
{
	return !recording->sampler.ready_ns && clock_now_ns() < recording->rush_until_ns ?
		       ROLE_STARTING :
		       ROLE_SAMPLER;
}

static int begin(struct recorder *recorder, struct recording *recording, struct error *error)
{
	struct perf_plan sampler, tracker;
	struct error ignored;
	int result;

	if (recording->urgent)
		recording->rush_until_ns = recorder->rush_until_ns = placement_rush_until_ns(
			recorder->placement, clock_now_ns(), recorder->rush_until_ns);
	plan_perfs(recorder->settings, recording, &sampler, &tracker);
	result = recorder_start_perf(recorder, &recording->sampler, &sampler,
				     sampler_role(recording), NULL, error);

	/* The sampler names most processes by itself, so it is worth having alone. */
	if (result == 0)
		recorder_start_perf(recorder, &recording->tracker, &tracker,

				    recorder->settings->oneshot ? ROLE_EARLY_TRACKER : ROLE_TRACKER,
				    recording, &ignored);
	recording->perf_pids[0] = recording->sampler.child.pid;
	recording->perf_pids[1] = recording->tracker.child.pid;
	perf_plan_free(&tracker);
	return result;
}

static void conclude(struct recording *recording)
{
	struct error error;

	recording->failed = perf_session_result(&recording->sampler, &recording->failure) < 0;
	if (!recording->failed) {
		args_printf(&recording->sample_files, "%ssamples.data", recording->prefix);
		if (perf_session_result(&recording->tracker, &error) == 0)
			args_printf(&recording->task_files, "%stasks.data", recording->prefix);
		else
			log_warning("some processes may lack names: %s", error.message);
	}
	perf_session_release(&recording->sampler);
	perf_session_release(&recording->tracker);
	recording->state = RECORDING_OVER;
}

/* Unless a stall is waiting, a recording begins only when every process in it can be named. */
static void note_beginning(struct recorder *recorder, struct recording *recording, bool tracking)
{
	if (recording->sampling_ns || !recording->sampler.ready_ns)
		return;
	if (recording->urgent || !tracking) {
		recording->sampling_ns = recording->sampler.ready_ns;
	} else if (recording->tracker.ready_ns) {
		recorder_move_perf(recorder, &recording->tracker, ROLE_TRACKER);
		recording->from_ns = recording->sampling_ns = clock_now_ns();
	}
}

static void end_rush(const struct recorder *recorder, struct recording *recording,
		     struct wakeups *wakeups)
{
	if (sampler_role(recording) == ROLE_STARTING) {
		wakeups_at(wakeups, recording->rush_until_ns);
	} else if (recording->rush_until_ns) {
		recorder_move_perf(recorder, &recording->sampler, ROLE_SAMPLER);

		/* Until then, the child may not yet have raised itself. */
		if (recording->sampler.ready_ns)
			recording->rush_until_ns = 0;
	}
}

static void tend_one(struct recorder *recorder, struct recording *recording,
		     struct wakeups *wakeups)
{
	bool sampling;
	bool tracking;
	struct error ignored;

	if (clock_now_ns() >= recording->until_ns) {
		recording->state = RECORDING_CLOSING;
		perf_session_stop(&recording->sampler);
		perf_session_stop(&recording->tracker);
	}
	sampling = perf_session_poll(&recording->sampler, wakeups);
	end_rush(recorder, recording, wakeups);
	if (!sampling) {
		recording->state = RECORDING_CLOSING;
		perf_session_stop(&recording->tracker);
		if (perf_session_result(&recording->sampler, &ignored) < 0)
			child_abandon(&recording->tracker.child);
	}
	tracking = perf_session_poll(&recording->tracker, wakeups);
	if (recording->state == RECORDING_ON)
		note_beginning(recorder, recording, tracking);
	if (!sampling && !tracking)
		conclude(recording);
}

static void tend(struct recorder *recorder, struct wakeups *wakeups)
{
	for (struct recording *each = recorder->recordings; each; each = each->next)
		if (each->state != RECORDING_OVER)
			tend_one(recorder, each, wakeups);
}

static void move(struct recorder *recorder, bool cpu_returned)
{
	(void)cpu_returned;
	for (const struct recording *each = recorder->recordings; each; each = each->next) {
		recorder_move_perf(recorder, &each->sampler, sampler_role(each));
		recorder_move_perf(recorder, &each->tracker, ROLE_TRACKER);
	}
}

/* A recording of no length: a refusal is then known now, and not at the first stall. */
static int rehearse(struct recorder *recorder, struct error *error)
{
	struct recording trial = { .cpus = recorder->settings->cpus };
	struct wakeups wakeups;

	snprintf(trial.prefix, sizeof(trial.prefix), "%s/trial.", recorder->workspace->path);
	trial.failed = begin(recorder, &trial, &trial.failure) < 0;
	while (!trial.failed && trial.state != RECORDING_OVER) {
		wakeups_clear(&wakeups);
		wakeups_at(&wakeups, clock_now_ns() + RECORDER_OPEN_POLL_NS);
		tend_one(recorder, &trial, &wakeups);
		if (trial.state != RECORDING_OVER)
			wakeups_wait(&wakeups);
	}
	if (!trial.failed && access(trial.sample_files.argv[0], F_OK) < 0)
		trial.failed = error_set(&trial.failure, "perf left no recording") < 0;
	async_io_discard(trial.prefix);
	recorder_forget(&trial);
	*error = trial.failure;
	return trial.failed ? -1 : 0;
}

const struct recorder_kind recorder_cold = {
	.name = "cold",
	.describe = describe,
	.open = rehearse,
	.begin = begin,
	.tend = tend,
	.move = move,
};
