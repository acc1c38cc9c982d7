/*
 * What kind of file an input is, by its first bytes or lines.
 */
#pragma once

#include "profile/lines.h"

enum input_kind {
	KIND_UNDECIDED,
	KIND_BINARY,
	KIND_OTHER_TOOL,
	KIND_PERF_DATA,
	KIND_SCRIPT,
	KIND_FTRACE,
	KIND_CAPTURE,
	KIND_PROFILE,
	KIND_FOLDED
};

/* Fails, and says what the file is, if it is of no kind that can be read. It consumes no line. */
int input_kind_detect(struct lines *input, enum input_kind *kind, struct error *error);
