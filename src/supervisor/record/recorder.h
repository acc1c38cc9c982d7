/*
 * A recorder turns "these CPUs, from then until then" into a job's files or excerpts. A new kind of
 * recorder is one more struct recorder_kind.
 */
#pragma once

#include "perf/perf_session.h"
#include "perf/tracing.h"
#include "supervisor/record/job.h"
#include "supervisor/record/placement.h"
#include "supervisor/service/metrics.h"
#include "supervisor/settings.h"

enum recording_state { RECORDING_ON, RECORDING_CLOSING, RECORDING_OVER };

/* A job while it is recorded. Its owner may add CPUs and move until_ns while it is on. */
struct recording {
	struct job *job;
	enum recording_state state;
	int64_t sampling_ns; /* when sampling began; 0 until then */

	/* The recorder's own. */
	struct recorder *recorder;
	struct recording *next;
	int64_t boost_until_ns;
	int64_t drained_ns; /* when the rings were known to have been emptied after its end; or 0 */
	struct perf_session perfs[JOB_PERFS];
};

struct recorder {
	const struct recorder_kind *kind;
	const struct settings *settings;
	const struct placement *placement;
	const struct workspace *workspace;
	struct metrics *metrics;
	int converter_fd;
	const struct tracing *tracing; /* NULL if stalls are not traced */
	struct recording *recordings;  /* until recorder_forget() */
	struct perf_daemon *daemon;
	int64_t boost_until_ns; /* of the latest recording */
};

struct recorder_kind {
	const char *name;
	bool sees_all_cpus; /* a recording that is on can take in any watched CPU */
	bool sees_the_past;

	/* Starts whatever waits, and blocks until it is known to work. */
	int (*open)(struct recorder *recorder, struct error *error);

	/* The first thing done about a stall, before it is known whether a recording follows. */
	void (*alert)(struct recorder *recorder);

	int (*begin)(struct recorder *recorder, struct recording *recording, struct error *error);

	/* Moves its recordings on, ending each at its until_ns. Never waits for perf. */
	void (*poll)(struct recorder *recorder, struct wakeups *wakeups);

	/* The starved CPUs have changed; or, with restart, a CPU has come back. */
	void (*place)(struct recorder *recorder, bool restart);

	void (*close)(struct recorder *recorder);
};

/* How far before its trigger a recording may start. */
int64_t recorder_reach_ns(const struct settings *settings);

/* Above so many events a second on one CPU, its detail is reduced. */
int64_t recorder_most_events_hz(const struct settings *settings);

/* How many of enum job_perf it runs. */
enum job_perf recorder_perfs(const struct recorder *recorder);

/* The command of one of them. It borrows path. */
struct perf_plan recorder_plan(const struct recorder *recorder, enum job_perf perf,
			       const cpu_set_t *cpus, const char *path,
			       const struct trace_detail *detail);

/* Starts a perf where its role belongs, and frees the plan. */
int recorder_start_perf(const struct recorder *recorder, struct perf_session *perf,
			struct perf_plan plan, enum role role, struct error *error);

void recorder_place_perf(const struct recorder *recorder, const struct perf_session *perf,
			 enum role role);

int recorder_begin(struct recorder *recorder, struct recording *recording, struct error *error);

/* For a recording that is over, or is given up. Its job stays. */
void recorder_forget(struct recording *recording);

/* Polls a recorder that is being opened, until done() says so. */
void recorder_poll_until(struct recorder *recorder, bool (*done)(const struct recorder *recorder));
