/*
 * --armed: a perf waits with sampling off, and is told to sample on the trigger.
 */
#include <sched.h>

#include "sys/clock.h"
#include "watch/standing.h"

/* A perf that has not answered by then is asked for its file anyway, and so found to be hung. */
#define ANSWER_PATIENCE_NS (2 * SECOND_NS)

static void sampler_args(const struct settings *settings, struct args *args)
{
	args_add(args, "-D", "-1");
	sampling_buffer_args(&settings->sampling, args);
}

static const struct standing_style style = { sampler_args, .controlled = true };

static void describe(const struct recorder *recorder)
{
	standing_describe(recorder, &style);
}

static int open_armed(struct recorder *recorder, struct error *error)
{
	return standing_open(recorder, &style, error);
}

static void alert(struct recorder *recorder)
{
	struct standing *standing = recorder->standing;

	if (standing->enabled || !standing_is_ready(standing))
		return;

	/* At our priority, a perf that is writing a file would hold us up. */
	standing->hurrying = !standing->sampler.asked_ns && !standing->sampler.cutting_ns;
	if (standing->hurrying)
		recorder_move_perf(recorder, &standing->sampler.perf, ROLE_URGENT);
	control_send(&standing->control, "enable");
	standing->enabled = true;
	standing->enabled_ns = clock_now_ns();

	/* It may share our CPU, and the snapshot comes next. */
	sched_yield();
}

static int begin(struct recorder *recorder, struct recording *recording, struct error *error)
{
	alert(recorder);
	if (standing_begin(recorder, recording, error) < 0)
		return -1;
	recording->sampling_ns = 0;
	return 0;
}

/* The duration counts from perf's answer, which is late while it finishes the last file. */
static void note_beginnings(const struct recorder *recorder, bool answered, struct wakeups *wakeups)
{
	int64_t limit_ns = recorder->standing->enabled_ns + ANSWER_PATIENCE_NS;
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
	struct standing *standing = recorder->standing;
	bool answered;

	if (standing->enabled && !must_sample(recorder)) {
		control_send(&standing->control, "disable");
		standing->enabled = false;
	}
	answered = !standing->running || control_settled(&standing->control);
	note_beginnings(recorder, answered, wakeups);
	if (!answered) {
		wakeups_on(wakeups, standing->control.ack_fds[0]);
	} else if (standing->hurrying) {
		standing->hurrying = false;
		standing_move(recorder, false);
	}
	standing_tend(recorder, wakeups);
}

const struct recorder_kind recorder_armed = {
	.name = "armed",
	.sees_all_cpus = true,
	.describe = describe,
	.open = open_armed,
	.alert = alert,
	.begin = begin,
	.tend = tend,
	.move = standing_move,
	.close = standing_close,
};
