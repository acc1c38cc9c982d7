/*
 * --armed: a perf waits with sampling off, and is told to sample on the trigger.
 */
#include <sched.h>

#include "supervisor/record/kinds.h"
#include "supervisor/record/perf_daemon.h"
#include "supervisor/record/upkeep.h"

/* A perf that has not answered by then is asked to flush anyway, and so found to be hung. */
#define ANSWER_TIMEOUT_NS (2 * SECOND_NS)

static void alert(struct recorder *recorder)
{
	struct perf_daemon *daemon = recorder->daemon;

	if (daemon->enabled || !daemon->is_ready)
		return;
	daemon->enabled = daemon->boosted = true;
	upkeep_place(recorder, JOB_SAMPLER, 0);
	stream_enable(&daemon->streams[JOB_SAMPLER], true);
	daemon->enabled_ns = clock_now_ns();
	upkeep_place(recorder, JOB_TRACER, 0);
	stream_enable(&daemon->streams[JOB_TRACER], true);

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

static bool must_sample(const struct recorder *recorder)
{
	for (const struct recording *each = recorder->recordings; each; each = each->next)
		if (each->state == RECORDING_ON)
			return true;
	return false;
}

static void poll_armed(struct recorder *recorder, struct wakeups *wakeups)
{
	struct perf_daemon *daemon = recorder->daemon;
	struct control *control;
	bool answered, moves;

	perf_daemon_poll(recorder, wakeups);
	if (!daemon->is_ready)
		return;
	moves = daemon->enabled && !must_sample(recorder);
	if (moves) {
		daemon->enabled = false;
		stream_enable(&daemon->streams[JOB_SAMPLER], false);
		stream_enable(&daemon->streams[JOB_TRACER], false);
	}
	control = &stream_current(&daemon->streams[JOB_SAMPLER])->perf.control;
	answered = control_settled(control);
	note_beginnings(recorder, answered, wakeups);
	if (!answered)
		wakeups_on(wakeups, control->ack_fds[0]);
	if (moves || (answered && daemon->boosted)) {
		daemon->boosted &= !answered;
		perf_daemon_place(recorder, false);
	}
}

const struct recorder_kind recorder_armed = {
	.name = "armed",
	.sees_all_cpus = true,
	.open = perf_daemon_open,
	.alert = alert,
	.begin = begin,
	.poll = poll_armed,
	.place = perf_daemon_place,
	.close = perf_daemon_close,
};
