/*
 * From Linux 6.19 a kernel stack can end with a cookie, and its user half come in a later record.
 * perf joins the two unless told not to; here samples wait, in bounded memory, for when it was.
 */
#pragma once

#include "profile/sample.h"

#define DEFERRED_LIMIT 512

/* Zeroed, nothing waits. */
struct deferred {
	struct waiting *waiting[DEFERRED_LIMIT];
	size_t count;
	size_t bytes;
};

/* Keeps a copy of sample. If there is no room, those that wait go to the sink as they are. */
int deferred_hold(struct deferred *deferred, const struct sample *sample, uint64_t cookie,
		  const struct sink *sink, struct error *error);

/* Gives the sink the samples of that thread, each with the frames of user if it has the cookie. */
int deferred_join(struct deferred *deferred, const struct sample *user, uint64_t cookie,
		  const struct sink *sink, struct error *error);

/* Gives the sink, unless it is NULL, all that still wait. */
int deferred_finish(struct deferred *deferred, const struct sink *sink, struct error *error);
