/*
 * A part of the page that draws on a profile's messages. What it describes reaches its JavaScript
 * as view.session.panels[name]. A new one is a row in html.c, and one in share/page/session.js.
 */
#pragma once

#include "profile/sample.h"
#include "ui/json.h"

#ifdef HAVE_JANSSON
struct panel {
	const char *name;
	size_t state_size; /* the page keeps this much for it, zeroed at first */

	/* As in struct sink. */
	int (*message)(void *state, const struct session *session, struct text body,
		       struct error *error);

	/* A new reference; NULL if it has nothing for that session. Times stay on their clock. */
	json_t *(*describe)(void *state, const struct session *session);

	/* Frees what state holds. */
	void (*release)(void *state);
};
#endif
