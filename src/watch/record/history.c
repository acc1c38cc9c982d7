/*
 * --history: perf samples all the time into a ring in the kernel, which is read only when a
 * recording wants it.
 */
#include <inttypes.h>

#include "sys/clock.h"
#include "watch/record/perf_daemon.h"

/* The ring holds this much more than a recording reaches back, for perf to get round to it. */
#define SLACK_NS (2 * SECOND_NS)
#define LARGEST_RING_MIB 256

static int64_t ring_bytes(const struct settings *settings)
{
	return sampling_ring_bytes(&settings->sampling, recorder_reach_ns(settings) + SLACK_NS);
}

static void adapt_sampler(const struct settings *settings, struct record_spec *spec)
{
	spec->overwrite = true;
	spec->ring_bytes = ring_bytes(settings);
}

static const struct perf_daemon_style style = { adapt_sampler };

static void describe(const struct recorder *recorder)
{
	perf_daemon_describe(recorder, &style);
}

static int open_history(struct recorder *recorder, struct error *error)
{
	int64_t ring_mib = ring_bytes(recorder->settings) >> 20;

	if (ring_mib > LARGEST_RING_MIB)
		return error_usage(error,
				   "--history needs %" PRId64
				   " MiB for each CPU, and the limit is %d; "
				   "shorten it, or lower --frequency",
				   ring_mib, LARGEST_RING_MIB);
	return perf_daemon_open(recorder, &style, error);
}

/* A recording may be longer than the ring, which is then read before it has come round. */
static void tend(struct recorder *recorder, struct wakeups *wakeups)
{
	struct segments *sampler = &recorder->perf_daemon->sampler;

	for (const struct recording *each = recorder->recordings; each; each = each->next) {
		int64_t full_ns = MAX(each->from_ns, sampler->cut_ns) +
				  recorder_reach_ns(recorder->settings) + SLACK_NS / 2;

		if (each->state == RECORDING_ON && clock_now_ns() >= full_ns)
			segments_cover(sampler, full_ns);
		else if (each->state == RECORDING_ON)
			wakeups_at(wakeups, full_ns);
	}
	perf_daemon_tend(recorder, wakeups);
}

const struct recorder_kind recorder_history = {
	.name = "history",
	.sees_all_cpus = true,
	.sees_the_past = true,
	.describe = describe,
	.open = open_history,
	.begin = perf_daemon_begin,
	.tend = tend,
	.move = perf_daemon_move,
	.close = perf_daemon_close,
};
