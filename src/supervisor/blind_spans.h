/*
 * The times in which a miss could not have been seen, until they are written. They are counted at
 * once. No time is told twice, whatever its reasons. The caller gives the time.
 */
#pragma once

#include "supervisor/service/metrics.h"
#include "sys/buffer.h"

#define BLIND_SPANS_KEPT 64

/* The caller sets metrics. */
struct blind_spans {
	struct metrics *metrics;
	struct blind_time {
		int64_t start_ns;
		int64_t end_ns;
		enum blind_reason reason;
		bool written;
	} spans[BLIND_SPANS_KEPT + 1]; /* in order of time, and apart */
	size_t count;
	bool has_news;
	int64_t due_ns; /* when to write those */
};

void blind_spans_add(struct blind_spans *blind, enum blind_reason reason, int64_t start_ns,
		     int64_t end_ns, int64_t now_ns);

/* When to write some; NEVER_NS if there are none. */
static inline int64_t blind_spans_due_ns(const struct blind_spans *blind)
{
	return blind->has_news ? blind->due_ns : NEVER_NS;
}

/* Appends the messages of those that have not been written, and logs them. */
void blind_spans_write(struct blind_spans *blind, struct buffer *lines, int64_t now_ns);
