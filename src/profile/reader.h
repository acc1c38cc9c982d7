/*
 * Reads the profile format, including that of the original poor-perf, into sessions and samples.
 */
#pragma once

#include "profile/lines.h"
#include "profile/row.h"
#include "profile/session.h"

/* Whether a line can only come from a profile. */
bool reader_recognises(struct text line);

/*
 * One row parser serves all the inputs of a report. Returns 1 if the input had a message or a row,
 * 0 if it had neither, or -1.
 */
int reader_read(struct lines *lines, struct row_parser *rows, struct session_list *sessions,
		const struct sink *sink, struct error *error);
