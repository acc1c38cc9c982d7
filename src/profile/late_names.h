/*
 * Names the code that a verdict has only as a file, a build and an offset, where that build has
 * been found since.
 */
#pragma once

#include "profile/session.h"
#include "symbols/symbols.h"

/* The caller sets the first. */
struct late_names {
	const struct symbols *symbols;
	struct hashmap latest; /* from the start of a label to the last build that has it, from 1 */
	uint32_t *earlier;     /* for each build so far, the one before it with the same start */
	size_t count;
	size_t capacity;
};

void late_names_add(struct late_names *names, struct session *session);

/* Leaves it usable. It is due whenever the symbols forget their builds. */
void late_names_free(struct late_names *names);
