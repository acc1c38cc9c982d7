/*
 * A recorder turns "these CPUs, from then until then" into perf.data files. The supervisor knows
 * only this interface; a new kind of recorder is one more struct recorder_kind.
 */
#pragma once

#include "perf/perf_session.h"
#include "sys/workspace.h"
#include "watch/record/placement.h"
#include "watch/settings.h"

#define RECORDING_GLIMPSES 4

/* While a recorder opens, no SIGCHLD wakes it. */
#define RECORDER_OPEN_POLL_NS (5 * MILLISECOND_NS)

enum recording_state { RECORDING_ON, RECORDING_CLOSING, RECORDING_OVER };

/* Its owner fills in the first part, and may add CPUs and move until_ns while it is on. */
struct recording {
	char prefix[sizeof(((struct workspace *)0)->path) + 16]; /* of the names of its own files */
	cpu_set_t cpus;
	int64_t from_ns;
	int64_t until_ns;
	bool urgent;			      /* a stall will not wait for the tracker of tasks */
	int glimpse_pids[RECORDING_GLIMPSES]; /* whose maps to save at once, as PREFIX PID.maps */

	enum recording_state state;
	int64_t sampling_ns; /* when sampling began; 0 until then */
	struct args sample_files;
	struct args task_files;
	int perf_pids[2];
	bool failed;
	struct error failure;

	/* The recorder's own. */
	struct recorder *recorder;
	struct recording *next;
	int64_t rush_until_ns;
	struct perf_session sampler;
	struct perf_session tracker;
};

struct recorder {
	const struct recorder_kind *kind;
	const struct settings *settings;
	const struct placement *placement;
	const struct workspace *workspace;
	struct recording *recordings; /* until recorder_forget() */
	struct perf_daemon *perf_daemon;
	int64_t rush_until_ns; /* of the latest recording */
	int failures;	       /* outside any recording; whoever counts them takes them away */
};

struct recorder_kind {
	const char *name;
	bool sees_all_cpus; /* a recording that is on can take in any watched CPU */
	bool sees_the_past;

	/* Prints the perf commands, for --dry-run. */
	void (*describe)(const struct recorder *recorder);

	/* Starts whatever waits, and blocks until it is known to work. */
	int (*open)(struct recorder *recorder, struct error *error);

	/* The first thing done about a stall, before it is known whether a recording follows. */
	void (*alert)(struct recorder *recorder);

	int (*begin)(struct recorder *recorder, struct recording *recording, struct error *error);

	/* Moves its recordings on, ending each at its until_ns. Never blocks. */
	void (*tend)(struct recorder *recorder, struct wakeups *wakeups);

	/* The starved CPUs have changed; or a CPU has come back, on which no event is open. */
	void (*move)(struct recorder *recorder, bool cpu_returned);

	void (*close)(struct recorder *recorder);
};

extern const struct recorder_kind recorder_cold, recorder_armed, recorder_history;

/* The kind that the settings ask for. */
const struct recorder_kind *recorder_kind_for(const struct settings *settings);

/* How far before its trigger a recording may start. */
int64_t recorder_reach_ns(const struct settings *settings);

int recorder_begin(struct recorder *recorder, struct recording *recording, struct error *error);

/* For a recording whose files have been used, or that never began. */
void recorder_forget(struct recording *recording);

/* Starts a perf where role belongs. The tracker of a recording first saves its glimpses. */
int recorder_start_perf(const struct recorder *recorder, struct perf_session *perf,
			struct perf_plan *plan, enum role role, const struct recording *glimpsing,
			struct error *error);

void recorder_move_perf(const struct recorder *recorder, const struct perf_session *perf,
			enum role role);
