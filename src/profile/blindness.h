/*
 * The blind spans that a report has read, in sum: exact totals, and the longest spans with their
 * adjoining pieces joined. Zeroed but for its filter, it is empty. It owns its array.
 */
#pragma once

#include "profile/blind.h"
#include "profile/filter.h"

#define BLINDNESS_MOST_SPANS ((size_t)1000)

struct dated_span {
	struct blind_span span;
	int64_t zone_seconds; /* by which the time of its machine is ahead of UTC */
	bool has_no_date;     /* it is of an imported trace, and its wall_ns is its start_ns */
};

struct blindness {
	const struct filter *filter; /* only its --since and --until apply */
	int64_t total_ns;
	int64_t reason_ns[BLIND_REASON_COUNT];
	int64_t joined_count; /* of all spans, kept or not */
	struct dated_span *spans;
	size_t count;
	size_t capacity;
};

/* Dates a span by the message that it was read from. False if its times make no sense. */
bool dated_span_init(struct dated_span *dated, const struct blind_span *span, struct text date);

/* Of its start, in the time of its machine. */
struct label dated_span_date(const struct dated_span *dated);

/* To --since and --until. False if nothing is left of it. */
bool dated_span_clip(struct dated_span *dated, const struct filter *filter);

static inline int64_t dated_span_ns(const struct dated_span *dated)
{
	return dated->span.end_ns - dated->span.start_ns;
}

/* Adds the part of it that passes the filter. */
void blindness_add(struct blindness *blindness, const struct dated_span *piece);

/* After the last has been added: keeps at most so many spans, and puts them in order of time. */
void blindness_keep_longest(struct blindness *blindness, size_t most);

void blindness_free(struct blindness *blindness);
