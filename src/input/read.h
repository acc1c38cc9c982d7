/*
 * From any number of inputs to one sink: applies the filter, picks one event, and warns about
 * whatever is missing from the result.
 */
#pragma once

#include "input/spec.h"

/*
 * Gives sink the samples that spec selects; having none is an error. It gets every session, whether
 * that passes the filter or not. sessions starts empty, and ends with the last few thousand, which
 * the caller frees.
 */
int input_read(const struct input_spec *spec, const struct sink *sink,
	       struct session_list *sessions, struct error *error);

/* Adds to an error, which says that the input lacks something, that it has so much blind time. */
int input_mention_blindness(int64_t blind_ns, struct error *error);

/* Prints the perf commands that input_read() would run. */
int input_dry_run(const struct input_spec *spec, struct error *error);
