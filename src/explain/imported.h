/*
 * From an imported trace to sessions, through the same steps as a capture.
 */
#pragma once

#include "explain/imported_trace.h"
#include "profile/filter.h"

/* Gives take() the lines of each session. There is at least one, which may have no stall. */
int imported_explain(struct imported_trace *trace, const struct filter *filter, bool with_timelines,
		     int (*take)(void *context, struct text lines, struct error *error),
		     void *context, struct error *error);
