/*
 * Counts the samples inside each stall of a session, and gives a verdict to every incident that
 * has none. A session without a stall gets its busiest task instead.
 */
#pragma once

#include "report/view.h"

struct judge {
	struct session *session; /* borrowed, and changed by judge_finish() */
	struct hearing *hearings;
	size_t hearing_count;
	struct buffer key;

	/* On the machine itself: completes a busiest thread that the snapshot missed. Or NULL. */
	bool (*look_up)(struct suspect *suspect);
};

void judge_init(struct judge *judge, struct session *session);
void judge_add(struct judge *judge, const struct sample *sample);

/* Writes the verdicts into the session, and frees the judge. */
void judge_finish(struct judge *judge);

/* Whether a judged session has no stall, and passes the filter with its busiest task. */
bool judge_keeps_calm_session(const struct filter *filter, const struct session *session);

/*
 * As report_read(), and afterwards every session is judged. All of a session's samples count
 * towards its verdicts, and sink, which may be NULL, gets those that pass the filter.
 */
int judge_read(const struct report *report, const struct sink *sink, struct session_list *sessions,
	       struct error *error);
