/*
 * The takes that are being recorded: starts each one's perfs, decides when it has enough, and
 * hands it to the backlog. It owns the recorders and the workspace. Only opening it blocks.
 */
#pragma once

#include "watch/write/job_queue.h"

struct sessions {
	const struct settings *settings;
	const struct placement *placement;
	struct job_queue *job_queue;
	struct workspace workspace;
	struct recorder cold;
	struct recorder waiting; /* armed or history; without a kind if there is neither */
	struct session_counters counters;
	struct job *jobs;
	int64_t stopped_ns; /* no take goes on beyond this */
	int64_t last_end_ns;
};

/* The first three fields must be set. */
int sessions_open(struct sessions *sessions, struct error *error);
void sessions_close(struct sessions *sessions);

/* Prints the perf commands, for --dry-run. */
int sessions_describe(const struct settings *settings, struct error *error);

/* A new take, which starts recording at the next sessions_tend(). */
struct job *sessions_add(struct sessions *sessions, enum session_kind trigger);

/* A take that is recording and can take in a stall on cpu; or NULL. */
struct job *sessions_find_room(const struct sessions *sessions, int cpu);

/* As alert and move of a recorder. */
void sessions_alert(struct sessions *sessions);
void sessions_move(struct sessions *sessions, bool cpu_returned);

void sessions_tend(struct sessions *sessions, struct wakeups *wakeups);
