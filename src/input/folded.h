/*
 * Reads folded stacks, "process;root;...;leaf COUNT", as samples.
 */
#pragma once

#include "profile/lines.h"
#include "profile/sample.h"
#include "profile/session.h"

/* Splits a line into its stack and count. False if it does not end with a count. */
bool folded_split(struct text line, struct text *stack, uint64_t *count);

int folded_read(struct lines *lines, struct session *session, const struct sink *sink,
		struct error *error);
