/*
 * Finds out what this perf can count on this machine, by counting it for a moment. No list of CPU
 * models or perf versions would stay true.
 */
#pragma once

#include "sys/buffer.h"

/*
 * Runs `perf stat OPTION LIST` and appends its output. 1 if perf accepted the list, 0 if not; -1 if
 * perf is absent or has no permission.
 */
int trial_run(const char *perf, const char *option, const char *list, bool needs_cpus,
	      struct buffer *output, struct error *error);

/* The same three answers, for whether one event is there. */
int trial_event(const char *perf, const char *event, struct error *error);
