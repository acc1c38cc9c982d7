/*
 * Finds the delays in an imported trace, and chooses those that are to be explained.
 */
#pragma once

#include "explain/imported_trace.h"
#include "profile/filter.h"
#include "trace/delays.h"
#include "trace/index.h"

#define IMPORT_USUAL_DELAYS 50
#define IMPORT_MOST_DELAYS 200000

struct imported_delays {
	struct delay *delays; /* in order of time; the caller frees them */
	size_t count, capacity;
	size_t found; /* with those that were not chosen */
};

struct imported_delays imported_delays_find(const struct imported_trace *trace,
					    const struct trace_index *index,
					    const struct filter *filter);

/* Appends which were chosen, and what the trace lacks. */
void imported_delays_describe(const struct imported_trace *trace,
			      const struct imported_delays *delays, const struct filter *filter,
			      struct buffer *out);
