/*
 * From any number of inputs to one sink: applies the filter, picks one event, and warns about
 * whatever is missing from the result.
 */
#pragma once

#include "input/spec.h"

/*
 * Gives sink the samples that spec selects; having none is an error. Every session that was read is
 * added to sessions, whether it passes the filter or not. The caller frees them.
 */
int input_read(const struct input_spec *spec, const struct sink *sink,
	       struct session_list *sessions, struct error *error);

/* Prints the perf commands that input_read() would run. */
int input_dry_run(const struct input_spec *spec, struct error *error);
