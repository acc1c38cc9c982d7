/*
 * One thing on its way to the output: a session from its trigger on, a stall that gets no
 * profile, or the news that a stall already written has ended. It owns all that it holds.
 */
#pragma once

#include "profile/session.h"
#include "watch/record/recorder.h"

#define TAKE_INCIDENTS 64

struct job {
	struct job *next;
	struct session session; /* with SESSION_NONE, only stall_ended counts */
	struct stall stall_ended;
	struct recording recording;
	struct perf_session counters; /* the perf stat of --stat */
	int64_t last_trigger_ns;
	int64_t linger_ns; /* it records, and takes in stalls, for at least this long */
	int attempts;	   /* by workers that died */
};

struct job *job_new(const struct workspace *workspace, enum session_kind trigger);

/* Removes its files too. */
void job_free(struct job *job);

bool job_is_session(const struct job *job);

bool job_has_ongoing_stall(const struct job *job);

/* Puts take at the end of a list. */
void job_append(struct job **list, struct job *job);
