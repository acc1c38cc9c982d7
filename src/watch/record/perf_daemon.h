/*
 * What the armed and the history recorder share: a sampler and a tracker that are always there,
 * restarted when they die, with each recording cut out of their files.
 */
#pragma once

#include "perf/control.h"
#include "watch/record/recorder.h"
#include "watch/record/segments.h"

/* How the two differ. */
struct perf_daemon_style {
	void (*adapt_sampler)(const struct settings *settings, struct record_spec *spec);
};

struct perf_daemon {
	const struct perf_daemon_style *style;
	struct segments sampler;
	struct segments tracker;
	bool running;
	bool enabled;  /* a controlled sampler has been told to sample */
	bool hurrying; /* and runs at real-time priority until it answers */
	bool outdated; /* to be restarted when no recording needs it */
	bool announce; /* say when it is ready again */
	int64_t enabled_ns;
	int64_t restart_ns;
	int64_t backoff_ns;
};

/* Each is the operation of struct recorder_kind with that name. */
void perf_daemon_describe(const struct recorder *recorder, const struct perf_daemon_style *style);
int perf_daemon_open(struct recorder *recorder, const struct perf_daemon_style *style,
		     struct error *error);
int perf_daemon_begin(struct recorder *recorder, struct recording *recording, struct error *error);
void perf_daemon_tend(struct recorder *recorder, struct wakeups *wakeups);
void perf_daemon_move(struct recorder *recorder, bool cpu_returned);
void perf_daemon_close(struct recorder *recorder);

bool perf_daemon_is_ready(const struct perf_daemon *perf_daemon);
