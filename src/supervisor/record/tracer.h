/*
 * Turns the waiting perf that traces on and off, and sheds the trace while a CPU has more events
 * than are worth their cost. Zeroed, it is off.
 */
#pragma once

#include "supervisor/record/segments.h"
#include "supervisor/service/metrics.h"

struct tracer {
	bool enabled;
	int64_t enabled_ns;

	/* The whole machine's count of events, which is cheap to read, and an upper bound. */
	int64_t events;
	int64_t counted_ns;
	int64_t rate_hz;
	int busy_seconds;

	int64_t most_hz;  /* of one CPU */
	int64_t asked_ns; /* a cut has been asked for, to measure or to resume; or 0 */
	int64_t measured_ns;
	int64_t shed_ns; /* or 0 */
	int64_t shed_rate_hz;
};

/* wanted is whether the recorder would trace now. */
void tracer_poll(struct tracer *tracer, struct segments *segments, bool wanted, int64_t most_hz,
		 struct metrics *metrics, struct wakeups *wakeups);

/* Enables or disables it at once, unless the trace is shed. */
void tracer_set(struct tracer *tracer, struct segments *segments, bool wanted);
