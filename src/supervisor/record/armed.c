/*
 * --armed: a perf waits with sampling off, and is told to sample on the trigger.
 */
#include <sched.h>

#include "supervisor/record/kinds.h"
#include "supervisor/record/perf_daemon.h"

/* A perf that has not answered by then is asked for its file anyway, and so found to be hung. */
#define ANSWER_TIMEOUT_NS (2 * SECOND_NS)

static void adapt_sampler(const struct settings *settings, struct record_spec *spec)
{
	(void)settings;
	spec->starts_disabled = true;
}

static void alert(struct recorder *recorder)
{
	struct perf_daemon *daemon = recorder->daemon;
	struct segments *sampler = &daemon->segments[JOB_SAMPLER];

	if (daemon->enabled || !perf_daemon_is_ready(daemon))
		return;

	/* At our priority, a perf that is writing a file would hold us up. */
	daemon->boosted = !segments_are_cutting(sampler);
	if (daemon->boosted)
		recorder_place_perf(recorder, &sampler->perf, ROLE_ENABLING);
	segments_enable(sampler, true);
	daemon->enabled = true;
	daemon->enabled_ns = clock_now_ns();
	if (recorder->tracing)
		tracer_set(&daemon->tracer, &daemon->segments[JOB_TRACER], true);

	/* It may share our CPU, and the snapshot comes next. */
	sched_yield();
}

static int begin(struct recorder *recorder, struct recording *recording, struct error *error)
{
	alert(recorder);
	if (perf_daemon_begin(recorder, recording, error) < 0)
		return -1;
	recording->sampling_ns = 0;
	recording->job->trace_from_ns = recorder->daemon->enabled_ns;
	return 0;
}

/* The duration counts from perf's answer, which is late if it is busy. */
static void note_beginnings(const struct recorder *recorder, bool answered, struct wakeups *wakeups)
{
	int64_t limit_ns = recorder->daemon->enabled_ns + ANSWER_TIMEOUT_NS;
	int64_t now_ns = clock_now_ns();

	for (struct recording *each = recorder->recordings; each; each = each->next) {
		if (each->state != RECORDING_ON || each->sampling_ns)
			continue;
		if (answered || now_ns >= limit_ns)
			each->sampling_ns = now_ns;
		else
			wakeups_at(wakeups, limit_ns);
	}
}

/* A perf that is writing a file takes no command, so it would be enabled too late for a stall. */
static bool must_sample(const struct recorder *recorder)
{
	const struct segments *segments = recorder->daemon->segments;

	for (const struct recording *each = recorder->recordings; each; each = each->next)
		if (each->state == RECORDING_ON)
			return true;
	return segments_are_cutting(&segments[JOB_SAMPLER]) ||
	       segments_are_cutting(&segments[JOB_TRACER]);
}

static void poll_armed(struct recorder *recorder, struct wakeups *wakeups)
{
	struct perf_daemon *daemon = recorder->daemon;
	struct control *control = &daemon->segments[JOB_SAMPLER].perf.control;
	bool answered;

	perf_daemon_poll(recorder, wakeups);
	if (daemon->enabled && !must_sample(recorder)) {
		daemon->enabled = false;
		segments_enable(&daemon->segments[JOB_SAMPLER], false);
		tracer_set(&daemon->tracer, &daemon->segments[JOB_TRACER], false);
	}
	answered = !daemon->running || control_settled(control);
	note_beginnings(recorder, answered, wakeups);
	if (!answered) {
		wakeups_on(wakeups, control->ack_fds[0]);
	} else if (daemon->boosted) {
		daemon->boosted = false;
		perf_daemon_place(recorder, false);
	}
}

const struct recorder_kind recorder_armed = {
	.name = "armed",
	.sees_all_cpus = true,
	.adapt_sampler = adapt_sampler,
	.open = perf_daemon_open,
	.alert = alert,
	.begin = begin,
	.poll = poll_armed,
	.place = perf_daemon_place,
	.close = perf_daemon_close,
};
