/*
 * --armed: a perf waits with sampling off, and is told to sample on the trigger.
 */
#include <sched.h>

#include "sys/clock.h"
#include "watch/standing.h"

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

	/* A perf that is writing a file would hold the supervisor up, at the supervisor's priority.
	 */
	standing->hurrying = !standing->sampler.asked_ns && !standing->sampler.cutting_ns;
	if (standing->hurrying)
		recorder_move_perf(recorder, &standing->sampler.perf, ROLE_URGENT);
	control_send(&standing->control, "enable");
	standing->enabled = true;

	/* It may share our CPU, and the snapshot comes next. */
	sched_yield();
}

static int begin(struct recorder *recorder, struct recording *recording, struct error *error)
{
	alert(recorder);
	return standing_begin(recorder, recording, error);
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

	if (standing->enabled && !must_sample(recorder)) {
		control_send(&standing->control, "disable");
		standing->enabled = false;
	}
	if (standing->running && !control_settled(&standing->control)) {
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
