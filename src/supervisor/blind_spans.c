#include "supervisor/blind_spans.h"

#include <sys/param.h>
#include <unistd.h>

#include "ui/log.h"

/* The first is written when it is likely to have ended, and then they are written in batches. */
#define FIRST_WAIT_NS SECOND_NS
#define INTERVAL_NS (10 * SECOND_NS)

/* Spans with one reason that are closer than this become one. */
#define JOINED_NS SECOND_NS

static void remove_span(struct blind_spans *blind, struct blind_time *span)
{
	memmove(span, span + 1, (size_t)(blind->spans + --blind->count - span) * sizeof(*span));
}

static void extend(struct blind_spans *blind, struct blind_time *span, int64_t end_ns)
{
	blind->metrics->blind_ns[span->reason] += end_ns - span->end_ns;
	span->end_ns = end_ns;
}

/* Where the oldest have not been written, a span that is too long is better than one that is
 * missing. */
static void make_room(struct blind_spans *blind)
{
	struct blind_time *span = blind->spans;

	while (!span->written && span[1].written)
		span++;
	if (!span->written) {
		extend(blind, span, span[1].start_ns);
		span->end_ns = span[1].end_ns;
		span++;
	}
	remove_span(blind, span);
}

/* It lies between the span at index and the one before. */
static void insert(struct blind_spans *blind, size_t index, struct blind_time piece)
{
	struct blind_time *span = &blind->spans[index];
	int64_t end_ns = piece.end_ns;

	if (index && span[-1].reason == piece.reason &&
	    piece.start_ns - span[-1].end_ns < JOINED_NS)
		piece.start_ns = span[-1].end_ns;
	piece.end_ns = piece.start_ns;
	if (index && span[-1].reason == piece.reason && span[-1].end_ns == piece.start_ns &&
	    !span[-1].written) {
		span--;
	} else {
		memmove(span + 1, span, (blind->count++ - index) * sizeof(*span));
		*span = piece;
	}
	extend(blind, span, end_ns);
	if (blind->count > BLIND_SPANS_KEPT)
		make_room(blind);
}

void blind_spans_add(struct blind_spans *blind, enum blind_reason reason, int64_t start_ns,
		     int64_t end_ns, int64_t now_ns)
{
	while (start_ns < end_ns) {
		struct blind_time piece = { start_ns, end_ns, reason, false };
		size_t next = 0;

		while (next < blind->count && blind->spans[next].end_ns <= start_ns)
			next++;
		start_ns = next < blind->count ? blind->spans[next].end_ns : end_ns;
		if (next < blind->count)
			piece.end_ns = MIN(end_ns, blind->spans[next].start_ns);
		if (piece.start_ns >= piece.end_ns)
			continue;
		insert(blind, next, piece);
		if (!blind->has_news)
			blind->due_ns = MAX(blind->due_ns, now_ns + FIRST_WAIT_NS);
		blind->has_news = true;
	}
}

void blind_spans_write(struct blind_spans *blind, struct buffer *lines, int64_t now_ns)
{
	int64_t wall_ns = clock_wall_ns(), total_ns = 0;
	struct blind_span span = { 0 };

	gethostname(span.host, sizeof(span.host) - 1);
	for (struct blind_time *time = blind->spans; time < blind->spans + blind->count; time++) {
		if (time->written)
			continue;
		time->written = true;
		span.start_ns = time->start_ns;
		span.end_ns = time->end_ns;
		span.reason = time->reason;
		span.wall_ns = wall_ns - (now_ns - time->start_ns);
		message_write(lines, clock_date(span.wall_ns).string, &blind_form, &span);
		total_ns += span.end_ns - span.start_ns;
	}
	log_warning("for %s a miss could not have been recorded; the latest reason is '%s'",
		    clock_duration(total_ns).string, blind_reason_names[span.reason]);
	blind->has_news = false;
	blind->due_ns = now_ns + INTERVAL_NS;
}
