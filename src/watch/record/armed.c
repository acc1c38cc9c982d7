/*
 * --armed: a perf waits with sampling off, and is told to sample on the trigger.
 */
#include <sched.h>

#include "sys/clock.h"
#include "watch/record/perf_daemon.h"

/* A perf that has not answered by then is asked for its file anyway, and so found to be hung. */
#define ANSWER_PATIENCE_NS (2 * SECOND_NS)

static void adapt_sampler(const struct settings *settings, struct record_spec *spec)
{
	(void)settings;
	spec->starts_disabled = true;
}

static const struct perf_daemon_style style = { adapt_sampler };

static void describe(const struct recorder *recorder)
{
	perf_daemon_describe(recorder, &style);
}

static int open_armed(struct recorder *recorder, struct error *error)
{
	return perf_daemon_open(recorder, &style, error);
}

static void alert(struct recorder *recorder)
{
	struct perf_daemon *perf_daemon = recorder->perf_daemon;

	if (perf_daemon->enabled || !perf_daemon_is_ready(perf_daemon))
		return;

	/* At our priority, a perf that is writing a file would hold us up. */
	perf_daemon->hurrying = !perf_daemon->sampler.asked_ns && !perf_daemon->sampler.cutting_ns;
	if (perf_daemon->hurrying)
		recorder_move_perf(recorder, &perf_daemon->sampler.perf, ROLE_URGENT);
	control_send(&perf_daemon->sampler.perf.control, "enable");
	perf_daemon->enabled = true;
	perf_daemon->enabled_ns = clock_now_ns();

	/* It may share our CPU, and the snapshot comes next. */
	sched_yield();
}

static int begin(struct recorder *recorder, struct recording *recording, struct error *error)
{
	alert(recorder);
	if (perf_daemon_begin(recorder, recording, error) < 0)
		return -1;
	recording->sampling_ns = 0;
	return 0;
}

/* The duration counts from perf's answer, which is late while it finishes the last file. */
static void note_beginnings(const struct recorder *recorder, bool answered, struct wakeups *wakeups)
{
	int64_t limit_ns = recorder->perf_daemon->enabled_ns + ANSWER_PATIENCE_NS;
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
		if (each->state == RECORDING_ON && clock_now_ns() < each->until_ns)
			return true;
	return false;
}

static void tend(struct recorder *recorder, struct wakeups *wakeups)
{
	struct perf_daemon *perf_daemon = recorder->perf_daemon;
	bool answered;

	if (perf_daemon->enabled && !must_sample(recorder)) {
		control_send(&perf_daemon->sampler.perf.control, "disable");
		perf_daemon->enabled = false;
	}
	answered = !perf_daemon->running || control_settled(&perf_daemon->sampler.perf.control);
	note_beginnings(recorder, answered, wakeups);
	if (!answered) {
		wakeups_on(wakeups, perf_daemon->sampler.perf.control.ack_fds[0]);
	} else if (perf_daemon->hurrying) {
		perf_daemon->hurrying = false;
		perf_daemon_move(recorder, false);
	}
	perf_daemon_tend(recorder, wakeups);
}

const struct recorder_kind recorder_armed = {
	.name = "armed",
	.sees_all_cpus = true,
	.describe = describe,
	.open = open_armed,
	.alert = alert,
	.begin = begin,
	.tend = tend,
	.move = perf_daemon_move,
	.close = perf_daemon_close,
};
