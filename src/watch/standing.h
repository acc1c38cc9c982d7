/*
 * What the armed and the history recorder share: a sampler and a tracker that are always there,
 * restarted when they die, with each recording cut out of their files.
 */
#pragma once

#include "perf/control.h"
#include "watch/recorder.h"
#include "watch/reel.h"

/* How the two differ. */
struct standing_style {
	void (*sampler_args)(const struct settings *settings, struct args *args);
	bool controlled;
};

struct standing {
	const struct standing_style *style;
	struct reel sampler;
	struct reel tracker;
	struct control control;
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
void standing_describe(const struct recorder *recorder, const struct standing_style *style);
int standing_open(struct recorder *recorder, const struct standing_style *style,
		  struct error *error);
int standing_begin(struct recorder *recorder, struct recording *recording, struct error *error);
void standing_tend(struct recorder *recorder, struct wakeups *wakeups);
void standing_move(struct recorder *recorder, bool cpu_returned);
void standing_close(struct recorder *recorder);

bool standing_is_ready(const struct standing *standing);
