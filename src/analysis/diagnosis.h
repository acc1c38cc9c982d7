/*
 * Counts the samples inside each stall of a session, and gives a verdict to every incident that
 * has none. A session without a stall gets its busiest task instead.
 */
#pragma once

#include "view/view.h"

struct diagnosis {
	struct session *session; /* borrowed, and changed by diagnosis_finish() */
	struct hearing *hearings;
	size_t hearing_count;
	struct buffer key;

	/* On the machine itself: completes a busiest thread that the snapshot missed. Or NULL. */
	bool (*look_up)(struct suspect *suspect);
};

void diagnosis_init(struct diagnosis *diagnosis, struct session *session);
void diagnosis_add(struct diagnosis *diagnosis, const struct sample *sample);

/* Writes the verdicts into the session, and frees the judge. */
void diagnosis_finish(struct diagnosis *diagnosis);

/* Whether a judged session has no stall, and passes the filter with its busiest task. */
bool diagnosis_keeps_calm_session(const struct filter *filter, const struct session *session);

/*
 * As report_read(), and afterwards every session is judged. All of a session's samples count
 * towards its verdicts, and sink, which may be NULL, gets those that pass the filter.
 */
int diagnosis_read(const struct report *report, const struct sink *sink,
		   struct session_list *sessions, struct error *error);
