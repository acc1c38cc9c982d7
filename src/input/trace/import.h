/*
 * Gives a sink the sessions of a trace that has been read, as if from a profile.
 */
#pragma once

#include "explain/imported_trace.h"
#include "input/spec.h"
#include "profile/row.h"

/* Returns 1, or -1 for a trace without the scheduler's switches. */
int import_deliver(struct imported_trace *trace, const struct input_spec *spec,
		   struct row_parser *rows, struct session_list *sessions, const struct sink *sink,
		   struct error *error);
