/*
 * --history: perf samples all the time, and the latest seconds are kept in memory.
 */
#include <inttypes.h>

#include "supervisor/record/kinds.h"
#include "supervisor/record/perf_daemon.h"

#define LARGEST_HISTORY_MIB 256

static int open_history(struct recorder *recorder, struct error *error)
{
	const struct settings *settings = recorder->settings;
	int64_t kept_ns = recorder_reach_ns(settings) + WINDOW_MARGIN_NS;
	int64_t mib = sampling_ring_bytes(&settings->sampling, kept_ns) >> 20;

	if (mib > LARGEST_HISTORY_MIB)
		return error_usage(error,
				   "--history needs %" PRId64
				   " MiB for each CPU, and the limit is %d; "
				   "shorten it, or lower --frequency",
				   mib, LARGEST_HISTORY_MIB);
	return perf_daemon_open(recorder, error);
}

const struct recorder_kind recorder_history = {
	.name = "history",
	.sees_all_cpus = true,
	.sees_the_past = true,
	.open = open_history,
	.begin = perf_daemon_begin,
	.poll = perf_daemon_poll,
	.place = perf_daemon_place,
	.close = perf_daemon_close,
};
