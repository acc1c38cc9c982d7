/*
 * Appending to the profile: reopened each time, under a lock, whole or not at all, and rotated at
 * its size limit.
 */
#pragma once

#include "sys/error.h"
#include "sys/text.h"

struct output {
	const char *path; /* "-" is standard output */
	int64_t limit_bytes;

	/* Asked repeatedly while the output is blocked or locked, with how long it has been. */
	bool (*keep_waiting)(void *context, int64_t waited_ns);
	void *context;
};

/* The parts are written as one piece. */
int output_append(const struct output *output, const struct text *parts, size_t count,
		  struct error *error);
