/*
 * Reads folded stacks, "process;root;...;leaf COUNT", as samples.
 */
#pragma once

#include "profile/lines.h"
#include "profile/sample.h"
#include "profile/session.h"

enum folded_root { FOLDED_ROOT_GUESSED, FOLDED_ROOT_PROCESS, FOLDED_ROOT_FUNCTION };

/* Reads into the list's open session. */
int folded_read(struct lines *lines, enum folded_root root, struct session_list *sessions,
		const struct sink *sink, struct error *error);
