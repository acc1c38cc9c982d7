/*
 * Decides what becomes of each stall and each request: a new session, a place in one that is being
 * recorded, a note without a profile, or only a line in the log. The budgets are kept here.
 */
#pragma once

#include "watch/record/budget.h"
#include "watch/record/sessions.h"

struct admission {
	struct sessions *sessions;
	int sessions_begun;
	bool requested;
	bool request_refused;

	/* Apart, so that a flood of requests or of notes costs no stall its profile. */
	struct budget for_stalls;
	struct budget for_requests;
	struct budget for_notes;
};

/*
 * Takes over the incident. One that is already judged was our own doing, and gets no profile.
 * Returns whether it will be in the output.
 */
bool admission_file_incident(struct admission *admission, struct incident *incident);

/* For a stall that was filed: each time it has grown, and when it has ended. */
void admission_follow_stall(struct admission *admission, const struct stall *stall);

/* Begins the requested session, once the one before allows it. */
void admission_tend(struct admission *admission, const cpu_set_t *cpus, struct wakeups *wakeups);

/* Whether no further session may begin. */
bool admission_is_closed(const struct admission *admission);
