/*
 * One input: a file, a directory or standard input. Its kind is detected from its content.
 */
#pragma once

#include "input/spec.h"
#include "profile/row.h"

/*
 * Gives sink all its samples, unfiltered. Returns 1 if it is a profile or a capture, 0 if it is of
 * another kind or empty, and -1 on failure, which includes having lines of which none can be read.
 */
int source_read(const struct input_spec *spec, const char *path, struct row_parser *rows,
		struct session_list *sessions, const struct sink *sink, struct error *error);

/* Prints the perf command that source_read() would run, if any. */
int source_dry_run(const struct input_spec *spec, const char *path, struct error *error);

/* The name that messages give to an input. */
const char *source_name(const char *path);
