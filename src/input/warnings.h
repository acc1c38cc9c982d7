/*
 * What is missing from the sessions that were read, gathered as they pass and told once at the end.
 */
#pragma once

#include "input/spec.h"

/* The sessions that one warning is about. */
struct affected {
	size_t count;
	const char *input; /* of the first */
	int number;
};

/* Zeroed, there are none. */
struct session_warnings {
	struct affected cut, failed, lossy, mixed;
	double lost;
	struct buffer failure, limit, stacks; /* each of the first session that has one */
};

void session_warnings_add(struct session_warnings *warnings, const struct input_spec *spec,
			  const struct session *session);
void session_warnings_log(struct session_warnings *warnings);
void session_warnings_free(struct session_warnings *warnings);
