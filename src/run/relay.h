/*
 * A process that copies the command's standard output and error to ours, and to two logs. It runs
 * for as long as anything writes, so processes that the command leaves behind keep their output.
 */
#pragma once

#include "run/results.h"
#include "sys/child.h"

/* Zeroed, it is not started. */
struct relay {
	struct child child;
	struct child_stream outputs[2]; /* for the command's standard output and error */
	int control_fd;
};

/* Of both streams, as in a stream_copy. */
struct relay_report {
	int log_errno;
	int64_t held_ns;
	int64_t unlogged_bytes;
};

/* log_bytes limits each log, unless it is 0. */
int relay_start(struct relay *relay, const struct results *results, int64_t log_bytes,
		struct error *error);

/* Call it once the command has inherited them. */
void relay_close_outputs(struct relay *relay);

/* Waits until all that was written so far has been shown. Fails if a log is incomplete. */
int relay_finish(struct relay *relay, struct relay_report *report, struct error *error);
