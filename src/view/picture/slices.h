/*
 * The timelines of sessions, packed for the page, which share/page/slices.js unpacks. The caller
 * sets the reader's disclosure, and zeroes the rest.
 */
#pragma once

#include "sys/hashmap.h"
#include "view/lane_reader.h"

struct slices {
	struct lane_reader reader;
	struct hashmap by_session; /* those whose turn has not come */
	int64_t end_ns;		   /* of the lane's latest span */
	size_t count;
};

/* Ignores the messages that are not of a timeline. */
void slices_add_message(struct slices *slices, const struct session *session, struct text body);

/* Moves the session's timeline to out, or drops it if out is NULL. False if it has none. */
bool slices_take(struct slices *slices, const struct session *session, struct buffer *out);

void slices_free(struct slices *slices);
