/*
 * Reads folded stacks, "process;root;...;leaf COUNT", as samples.
 */
#pragma once

#include "profile/input.h"
#include "profile/sample.h"
#include "profile/session.h"

/* Takes a line apart. False if it does not end with a count. */
bool unfold_split(struct text line, struct text *stack, uint64_t *count);

int unfold_read(struct input *input, struct session *session, const struct sink *sink,
		struct error *error);
