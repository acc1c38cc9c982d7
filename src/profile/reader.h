/*
 * Reads the profile format, ours and the original's, into sessions and samples.
 */
#pragma once

#include "profile/input.h"
#include "profile/sample.h"
#include "profile/session.h"
#include "profile/symbols.h"

/* Whether a line can only come from a profile. */
bool reader_recognises(struct text line);

/*
 * symbols names the user frames that the file does not, and may be NULL. Returns 1 if the input
 * had a message or a row, 0 if it had neither, or -1.
 */
int reader_read(struct input *input, struct symbols *symbols, struct session_list *sessions,
		const struct sink *sink, struct error *error);
