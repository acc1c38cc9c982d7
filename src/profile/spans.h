/*
 * The timeline around a stall, as a profile keeps it: who held the CPU, in a bounded number of
 * spans.
 */
#pragma once

#include "profile/incident.h"

#define SPANS_STORED 200

/* Appends a "timeline:" message, and one for each span. Short ones are merged until they fit. */
void spans_write(const struct span *spans, size_t count, int64_t wall_ns, struct buffer *out);
