/*
 * The takes that wait to be written, and the one worker that writes them, in order. The backlog
 * owns them. Nothing here blocks.
 */
#pragma once

#include "watch/metrics.h"
#include "watch/worker.h"

struct backlog {
	struct job job; /* of the first take, while the worker runs */
	struct metrics *metrics;
	struct take *takes;
	struct child worker;
	int64_t retry_ns;
	int refusals; /* failed starts of a worker, in a row */
	bool abandoned;
	bool last_failed;
};

int backlog_open(struct backlog *backlog, const struct job *job, struct metrics *metrics,
		 struct error *error);
void backlog_close(struct backlog *backlog);

void backlog_tend(struct backlog *backlog, struct wakeups *wakeups);

/* Brings a waiting copy of the stall up to date. False if no copy is waiting any more. */
bool backlog_follow_stall(struct backlog *backlog, const struct stall *stall);

/* Patience is only ever lowered. */
void backlog_lose_patience(struct backlog *backlog, enum patience patience);

/* Kills the worker; of what is left, only the recordings are kept. */
void backlog_abandon(struct backlog *backlog);
