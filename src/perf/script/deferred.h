/*
 * From Linux 6.19 a kernel stack can end with a cookie, and its user half come in a later record.
 * perf normally joins the two. For text in which it did not, this does, in bounded memory.
 */
#pragma once

#include "profile/sample.h"

#define DEFERRED_LIMIT 512

/* Zeroed, it is empty. */
struct deferred {
	struct pending_sample *pending[DEFERRED_LIMIT];
	size_t count;
	size_t bytes;
};

/* Keeps a copy of sample. When full, it first delivers the pending samples unjoined. */
int deferred_hold(struct deferred *deferred, const struct sample *sample, uint64_t cookie,
		  const struct sink *sink, struct error *error);

/* Delivers the pending samples of user's thread, adding its frames to those with this cookie. */
int deferred_join(struct deferred *deferred, const struct sample *user, uint64_t cookie,
		  const struct sink *sink, struct error *error);

/* Delivers all pending samples unjoined, or drops them if sink is NULL. */
int deferred_finish(struct deferred *deferred, const struct sink *sink, struct error *error);
