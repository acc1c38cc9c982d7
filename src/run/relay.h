/*
 * A process that copies the command's output and errors to ours and to two logs. It goes on for as
 * long as anything writes, so that what the command leaves in the background keeps its output.
 */
#pragma once

#include "run/results.h"
#include "sys/child.h"

/* Zeroed, it is not started. */
struct relay {
	struct child child;
	struct child_stream inlets[2]; /* for the command's standard output and error */
	int talk_fd;
};

int relay_start(struct relay *relay, const struct results *results, struct error *error);

/* Once the command has them. */
void relay_close_inlets(struct relay *relay);

/* Waits until all that was written so far has been shown. Fails if a log is incomplete. */
int relay_finish(struct relay *relay, struct error *error);
