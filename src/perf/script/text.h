/*
 * Reads the text of perf script, whichever fields it has and whichever perf printed it.
 */
#pragma once

#include "profile/lines.h"
#include "profile/sample.h"
#include "profile/session.h"

/* Whether a line almost certainly comes from perf script. */
bool script_text_recognises(struct text line);

/* Adds to the samples and lost_samples of session, which each sample points to. */
int script_text_read(struct lines *lines, struct session *session, const struct sink *sink,
		     struct error *error);
