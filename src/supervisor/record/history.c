/*
 * --history: perf samples all the time into a ring in the kernel, which is read only when a
 * recording wants it.
 */
#include <inttypes.h>

#include "supervisor/record/kinds.h"
#include "supervisor/record/perf_daemon.h"

/* The ring holds this much more than a recording reaches back, to give perf time to read it. */
#define SLACK_NS (2 * SECOND_NS)
#define LARGEST_RING_MIB 256

#define TRACE_AFTER_NS SECOND_NS
#define LONGEST_TRACE_NS (11 * SECOND_NS)

static int64_t ring_bytes(const struct settings *settings)
{
	return sampling_ring_bytes(&settings->sampling, recorder_reach_ns(settings) + SLACK_NS);
}

static void adapt_sampler(const struct settings *settings, struct record_spec *spec)
{
	spec->overwrite = true;
	spec->ring_bytes = ring_bytes(settings);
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
	return perf_daemon_open(recorder, error);
}

/* Reading the trace makes a hole in it, so that waits until the stalls are over. */
static int64_t trace_due_ns(const struct recording *recording, const struct segments *tracer)
{
	const struct session *session = &recording->job->session;
	const struct window *window = &recording->job->window;
	int64_t due_ns = MAX(recording->sampling_ns, tracer->cut_ns) + LONGEST_TRACE_NS;
	int64_t last_end_ns = 0;

	if (window->kind == WINDOW_LONGEST && tracer->cut_ns < window->search_until_ns)
		return window->search_until_ns;
	for (size_t i = 0; i < session->incident_count; i++) {
		if (session->incidents[i].stall.ongoing)
			return due_ns;
		last_end_ns = MAX(last_end_ns, session->incidents[i].stall.end_ns);
	}
	if (last_end_ns > tracer->cut_ns)
		return MIN(due_ns, last_end_ns + TRACE_AFTER_NS);
	return window->kind == WINDOW_SCREENING ? due_ns : NEVER_NS;
}

static void cut_at(struct segments *segments, int64_t due_ns, struct wakeups *wakeups)
{
	if (clock_now_ns() >= due_ns)
		segments_cover(segments, due_ns, clock_now_ns(), wakeups);
	else
		wakeups_at(wakeups, due_ns);
}

/* A recording may be longer than the ring, which is then read before it wraps. */
static void poll_history(struct recorder *recorder, struct wakeups *wakeups)
{
	struct segments *sampler = &recorder->daemon->segments[JOB_SAMPLER];
	struct segments *tracer = &recorder->daemon->segments[JOB_TRACER];
	bool streamed = recorder->settings->streams_trace;

	for (const struct recording *each = recorder->recordings; each; each = each->next) {
		int64_t full_ns = MAX(each->job->window.from_ns, sampler->cut_ns) +
				  recorder_reach_ns(recorder->settings) + SLACK_NS / 2;

		if (each->state != RECORDING_ON)
			continue;
		cut_at(sampler, full_ns, wakeups);

		/* A stream does not show where it was shed. */
		if (streamed && recorder->daemon->tracer.enabled)
			each->job->trace_from_ns = recorder->daemon->tracer.enabled_ns;
		if (!streamed && recorder->tracing)
			cut_at(tracer, trace_due_ns(each, tracer), wakeups);
	}
	perf_daemon_poll(recorder, wakeups);
}

const struct recorder_kind recorder_history = {
	.name = "history",
	.sees_all_cpus = true,
	.sees_the_past = true,
	.adapt_sampler = adapt_sampler,
	.open = open_history,
	.begin = perf_daemon_begin,
	.poll = poll_history,
	.place = perf_daemon_place,
	.close = perf_daemon_close,
};
