/*
 * What the armed and the history recorder share: a sampler, a tracker and a tracer that are always
 * there, restarted when they die, with each recording cut out of their files.
 */
#pragma once

#include "supervisor/record/recorder.h"
#include "supervisor/record/tracer.h"

struct perf_daemon {
	struct segments segments[JOB_PERFS];
	size_t perf_count;
	struct tracer tracer;
	bool running;
	bool outdated;		/* to be restarted when no recording needs it */
	bool announce;		/* say when it is ready again */
	bool has_started;	/* it has been ready at some time */
	int64_t start_limit_ns; /* how long a start may take */
	int64_t restart_ns;
	int64_t backoff_ns;
	struct error *open_error; /* while it is being opened */
	int64_t open_until_ns;

	/* Of the armed recorder. */
	bool enabled;
	bool boosted; /* the sampler is real-time until it answers */
	int64_t enabled_ns;
};

/* Each is the operation of struct recorder_kind with that name. */
int perf_daemon_open(struct recorder *recorder, struct error *error);
int perf_daemon_begin(struct recorder *recorder, struct recording *recording, struct error *error);
void perf_daemon_poll(struct recorder *recorder, struct wakeups *wakeups);
void perf_daemon_place(struct recorder *recorder, bool restart);
void perf_daemon_close(struct recorder *recorder);

bool perf_daemon_is_ready(const struct perf_daemon *daemon);

/*
 * Has the tracer write what it has. Returns its file's path, or "" while it starts; and in from_ns,
 * since when the trace has no gap.
 */
const char *perf_daemon_flush_trace(struct perf_daemon *daemon, int64_t *from_ns);
