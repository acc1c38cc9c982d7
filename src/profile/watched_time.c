#include "profile/watched_time.h"

#include <stdlib.h>

/* Later ones count only towards the total. */
#define MOST_SPANS 100000

static int64_t span_ns(const struct blind_span *span)
{
	return span->end_ns - span->start_ns;
}

void watched_time_add(struct watched_time *watched, const struct dated_span *span)
{
	struct blind_span *last = watched->count ? &watched->spans[watched->count - 1] : NULL;
	struct dated_span part = *span;

	if (!dated_span_clip(&part, watched->filter))
		return;
	watched->total_ns += MIN(dated_span_ns(&part), INT64_MAX - watched->total_ns);
	if (last && last->end_ns == part.span.start_ns && !strcmp(last->host, part.span.host))
		last->end_ns = part.span.end_ns;
	else if (watched->count < MOST_SPANS)
		*MEMORY_PUSH(watched->spans, watched->count, watched->capacity) = part.span;
}

/* Since the epoch; -1 for a date that makes no sense. */
static int64_t wall_ns_of(const struct watched_time *watched, const struct label *date)
{
	struct tm calendar = { .tm_isdst = -1 };
	int64_t seconds, wall_ns;

	if (!strptime(date->string, DATE_FORMAT, &calendar))
		return -1;
	seconds = watched->anchor.span.wall_ns ? timegm(&calendar) - watched->anchor.zone_seconds :
						 mktime(&calendar);
	return seconds < 0 || __builtin_mul_overflow(seconds, SECOND_NS, &wall_ns) ? -1 : wall_ns;
}

void watched_time_end_input(struct watched_time *watched)
{
	struct blind_span rest = watched->anchor.span;
	struct dated_span dated;

	if (watched->first.string[0]) {
		rest.wall_ns = rest.start_ns = wall_ns_of(watched, &watched->first);
		rest.end_ns = wall_ns_of(watched, &watched->latest);
		if (dated_span_init(&dated, &rest, text_of(watched->first.string)))
			watched_time_add(watched, &dated);
		watched->is_least = true;
	}
	watched->first = watched->latest = (struct label){ "" };
	watched->anchor = (struct dated_span){ 0 };
	watched->is_over = false;
}

void watched_time_read_piece(struct watched_time *watched, const struct dated_span *piece,
			     bool is_last)
{
	watched_time_add(watched, piece);
	watched->anchor = *piece;
	watched->anchor.span.wall_ns += dated_span_ns(piece);
	watched->first = watched->latest =
		is_last ? (struct label){ "" } : dated_span_date(&watched->anchor);
	watched->is_over = is_last;
}

void watched_time_read_date(struct watched_time *watched, struct text date, struct text body,
			    const struct session *session)
{
	/* Each CPU has such a message, and all have one date. */
	if (text_starts_with(body, WATCHDOG_STARTED) && !text_is(date, watched->first.string))
		watched_time_end_input(watched);
	else if (watched->is_over && !session)
		return;
	if (text_is(date, NO_DATE) || text_compare(date, text_of(watched->latest.string)) < 0 ||
	    (session && session->kind > SESSION_CONTROL && session->kind != SESSION_UNPROFILED))
		return;
	watched->is_over = false;
	text_copy(date, watched->latest.string, sizeof(watched->latest.string));
	if (!watched->first.string[0])
		watched->first = watched->latest;
	if (session && session->wall_ns > 0 && !watched->anchor.span.wall_ns) {
		struct blind_span now = { .wall_ns = session->wall_ns };

		text_copy(text_of(session->host), now.host, sizeof(now.host));
		dated_span_init(&watched->anchor, &now, text_of(session->date.string));
	}
}

int64_t watched_time_before(const struct watched_time *watched, const char *host, int64_t wall_ns)
{
	int64_t ns = 0;

	for (size_t i = 0; i < watched->count; i++) {
		const struct blind_span *span = &watched->spans[i];

		if (span->wall_ns < wall_ns && !strcmp(span->host, host))
			ns += MIN(MIN(span_ns(span), wall_ns - span->wall_ns), INT64_MAX - ns);
	}
	return ns;
}

void watched_time_free(struct watched_time *watched)
{
	free(watched->spans);
}
