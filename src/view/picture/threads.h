/*
 * What the HTML page shows of a run besides its samples: threads, execs, totals and warnings, taken
 * from the profile's messages. share/page/threads.js draws them. The caller sets disclosure, and
 * zeroes the rest.
 */
#pragma once

#include "ui/json.h"
#include "view/disclosure.h"

#ifdef HAVE_JANSSON
struct threads {
	struct disclosure *disclosure;
	json_t *runs;	     /* by session number */
	json_t *stack_index; /* a build makes thousands of processes from a handful of stacks */
	int session;
	json_t *run; /* that session's */
	size_t messages;
};

/* Ignores the messages that are not about a run. */
void threads_add_message(struct threads *threads, const struct session *session, struct text body);

/* A borrowed reference; NULL if the session had no such message. */
json_t *threads_of_session(const struct threads *threads, const struct session *session);

void threads_free(struct threads *threads);
#endif
