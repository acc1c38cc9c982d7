#include "profile/blindness.h"

#include <stdlib.h>

/* Every time zone is a multiple of this away from UTC. */
#define ZONE_STEP_SECONDS INT64_C(900)

/* In a file that several watchdogs share, the pieces of others come between those of a span. */
#define SPANS_SEARCHED_FOR_PIECE ((size_t)64)

bool dated_span_init(struct dated_span *dated, const struct blind_span *span, struct text date)
{
	struct tm local = { .tm_isdst = -1 }, as_utc;
	int64_t *wall_ns = &dated->span.wall_ns;
	int64_t ahead_seconds, wall_end_ns;
	struct label label;

	*dated = (struct dated_span){ .span = *span };
	text_copy(date, label.string, sizeof(label.string));
	if (span->start_ns < 0 || span->end_ns < span->start_ns ||
	    !strptime(label.string, DATE_FORMAT, &local))
		return false;
	as_utc = local;
	if (*wall_ns < 0 && __builtin_mul_overflow(mktime(&local), SECOND_NS, wall_ns))
		return false;

	/* The message may have been dated a little after the span began, hence the rounding. */
	ahead_seconds = timegm(&as_utc) - *wall_ns / SECOND_NS;
	ahead_seconds += (ahead_seconds < 0 ? -ZONE_STEP_SECONDS : ZONE_STEP_SECONDS) / 2;
	dated->zone_seconds = ahead_seconds - ahead_seconds % ZONE_STEP_SECONDS;
	return *wall_ns >= 0 &&
	       !__builtin_add_overflow(*wall_ns, dated_span_ns(dated), &wall_end_ns);
}

struct label dated_span_date(const struct dated_span *dated)
{
	time_t seconds = (time_t)(dated->span.wall_ns / SECOND_NS + dated->zone_seconds);
	struct label date = { "" };
	struct tm calendar;

	if (dated->has_no_date)
		return clock_seconds(dated->span.start_ns);
	if (gmtime_r(&seconds, &calendar))
		strftime(date.string, sizeof(date.string), DATE_FORMAT, &calendar);
	return date;
}

bool dated_span_clip(struct dated_span *dated, const struct filter *filter)
{
	struct blind_span *span = &dated->span;
	int64_t from_ns = span->wall_ns, to_ns = from_ns + dated_span_ns(dated);

	filter_clip_time(filter, dated->zone_seconds, &from_ns, &to_ns);
	if (from_ns >= to_ns)
		return false;
	span->start_ns += from_ns - span->wall_ns;
	span->end_ns = span->start_ns + (to_ns - from_ns);
	span->wall_ns = from_ns;
	return true;
}

static bool join(struct blindness *blindness, const struct blind_span *piece)
{
	for (size_t back = 1; back <= MIN(blindness->count, SPANS_SEARCHED_FOR_PIECE); back++) {
		struct blind_span *span = &blindness->spans[blindness->count - back].span;

		if (span->end_ns == piece->start_ns && span->reason == piece->reason &&
		    !strcmp(span->host, piece->host)) {
			span->end_ns = piece->end_ns;
			return true;
		}
	}
	return false;
}

static int earliest_first(const void *left, const void *right)
{
	const struct blind_span *a = &((const struct dated_span *)left)->span;
	const struct blind_span *b = &((const struct dated_span *)right)->span;

	return (a->wall_ns > b->wall_ns) - (a->wall_ns < b->wall_ns) ?: strcmp(a->host, b->host);
}

static int longest_first(const void *left, const void *right)
{
	int64_t a = dated_span_ns(left), b = dated_span_ns(right);

	return (a < b) - (a > b) ?: earliest_first(left, right);
}

/* The latest spans stay however short they are, since they may still grow. */
static void drop_shortest(struct blindness *blindness)
{
	const size_t settled = blindness->count - SPANS_SEARCHED_FOR_PIECE;
	struct dated_span *spans = blindness->spans;

	qsort(spans, settled, sizeof(*spans), longest_first);
	memmove(spans + BLINDNESS_MOST_SPANS, spans + settled,
		SPANS_SEARCHED_FOR_PIECE * sizeof(*spans));
	blindness->count = BLINDNESS_MOST_SPANS + SPANS_SEARCHED_FOR_PIECE;
}

void blindness_add(struct blindness *blindness, const struct dated_span *piece)
{
	struct dated_span part = *piece;
	int64_t ns;

	if (!dated_span_clip(&part, blindness->filter))
		return;
	ns = MIN(dated_span_ns(&part), INT64_MAX - blindness->total_ns);
	blindness->total_ns += ns;
	blindness->reason_ns[part.span.reason] += ns;
	if (join(blindness, &part.span))
		return;
	blindness->joined_count++;
	*MEMORY_PUSH(blindness->spans, blindness->count, blindness->capacity) = part;
	if (blindness->count == 4 * BLINDNESS_MOST_SPANS)
		drop_shortest(blindness);
}

void blindness_keep_longest(struct blindness *blindness, size_t most)
{
	if (!blindness->count)
		return;
	qsort(blindness->spans, blindness->count, sizeof(*blindness->spans), longest_first);
	blindness->count = MIN(blindness->count, most);
	qsort(blindness->spans, blindness->count, sizeof(*blindness->spans), earliest_first);
}

void blindness_free(struct blindness *blindness)
{
	free(blindness->spans);
}
