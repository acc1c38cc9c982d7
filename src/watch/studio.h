/*
 * The takes that are being recorded: starts each one's perfs, decides when it has enough, and
 * hands it to the backlog. It owns the recorders and the workspace. Only opening it blocks.
 */
#pragma once

#include "watch/backlog.h"

struct studio {
	const struct settings *settings;
	const struct placement *placement;
	struct backlog *backlog;
	struct workspace workspace;
	struct recorder cold;
	struct recorder waiting; /* armed or history; without a kind if there is neither */
	struct session_counters counters;
	struct take *takes;
	int64_t stopped_ns; /* no take goes on beyond this */
	int64_t last_end_ns;
};

/* The first three fields must be set. */
int studio_open(struct studio *studio, struct error *error);
void studio_close(struct studio *studio);

/* Prints the perf commands, for --dry-run. */
int studio_describe(const struct settings *settings, struct error *error);

/* A new take, which starts recording at the next studio_tend(). */
struct take *studio_add(struct studio *studio, enum trigger trigger);

/* A take that is recording and can take in a stall on cpu; or NULL. */
struct take *studio_find_room(const struct studio *studio, int cpu);

/* As alert and move of a recorder. */
void studio_alert(struct studio *studio);
void studio_move(struct studio *studio, bool cpu_returned);

void studio_tend(struct studio *studio, struct wakeups *wakeups);
