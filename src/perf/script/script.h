/*
 * Reads a perf.data file by running perf script on a checked copy, and hands its samples to a sink.
 */
#pragma once

#include "perf/script/command.h"

/*
 * Adds to the samples and lost_samples of session, which each sample points to. A recording
 * without samples is no failure here; a perf that fails or hangs is.
 */
int script_read(const struct script_plan *plan, struct session *session, const struct sink *sink,
		struct error *error);
