/*
 * One thing on its way to the output: a session from its trigger on, a stall that gets no
 * profile, or the news that a stall already written has ended. It owns all that it holds.
 */
#pragma once

#include "profile/session.h"
#include "watch/recorder.h"

#define TAKE_INCIDENTS 64

struct take {
	struct take *next;
	struct session session; /* with TRIGGER_NONE, only stall_ended counts */
	struct stall stall_ended;
	struct recording recording;
	struct tether counters; /* the perf stat of --stat */
	int64_t last_trigger_ns;
	int64_t linger_ns; /* it records, and takes in stalls, for at least this long */
	int attempts;	   /* by workers that died */
};

struct take *take_new(const struct workspace *workspace, enum trigger trigger);

/* Removes its files too. */
void take_free(struct take *take);

bool take_is_session(const struct take *take);

bool take_has_ongoing_stall(const struct take *take);

/* Puts take at the end of a list. */
void take_append(struct take **list, struct take *take);
