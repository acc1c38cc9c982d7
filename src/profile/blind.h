/*
 * A blind span: a time in which a miss could not have been seen, or could not be written. It is a
 * message of its own between sessions. The spans of one watchdog never overlap.
 */
#pragma once

#include <stdint.h>

#include "profile/message.h"

enum blind_reason {
	BLIND_UNKNOWN,
	BLIND_START,  /* perf, or poor-perf itself, had not yet started */
	BLIND_PERF,   /* perf died or hung, and was started again */
	BLIND_LOST,   /* perf lost events */
	BLIND_READER, /* the reader of the trace was stuck, or died */
	BLIND_SHED,   /* a busy CPU's trace had too little detail */
	BLIND_BUDGET, /* stalls were counted, and left out of the profile */
	BLIND_QUEUE,  /* a watched thread took work from a queue that was never empty */
	BLIND_REASON_COUNT,
};

struct blind_span {
	int64_t start_ns; /* on the samples' clock */
	int64_t end_ns;
	int64_t wall_ns; /* of the start, since the epoch */
	enum blind_reason reason;
	char host[65];
};

/* A piece of the time for which a watchdog ran. Its span has no reason. */
struct watched_piece {
	struct blind_span span;
	bool is_last;
};

extern const char *const blind_reason_names[];
extern const struct message_form blind_form, watched_form;
