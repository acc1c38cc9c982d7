#include "view/lane_reader.h"

static void begin_lane(struct lane_reader *reader, const struct session *session)
{
	const struct stall *stall;

	reader->session = session;
	reader->stall = reader->lane.kind == LANE_PATH ? (int)session->incident_count - 1 : -1;
	stall = reader->stall < 0 ? NULL : &session->incidents[reader->stall].stall;
	reader->from_ns = stall ? MAX(stall->start_ns, 0) : 0;
	reader->until_ns = stall && stall->end_ns >= 0 ? stall->end_ns : NEVER_NS;
}

/* False if nothing is left of it. */
static bool fit_span(struct lane_reader *reader, struct span *span)
{
	int64_t end_ns;

	if (span->start_ns < 0 || __builtin_add_overflow(span->start_ns, span->ns, &end_ns))
		return false;
	span->start_ns = MAX(span->start_ns, reader->from_ns);
	end_ns = MIN(end_ns, reader->until_ns);
	if (end_ns <= span->start_ns)
		return false;
	span->ns = end_ns - span->start_ns;
	reader->from_ns = end_ns;

	if (span->cpu < 0)
		span->cpu = reader->lane.cpu;
	if (span->tid < 0)
		span->tid = reader->lane.tid;
	if (span->kind == SPAN_TASK && (!span->tid || !span->name[0]))
		text_copy(span->tid ? text_of(reader->lane.name) : TEXT("idle"), span->name,
			  sizeof(span->name));
	return true;
}

enum lane_line lane_reader_take(struct lane_reader *reader, const struct session *session,
				struct text body, struct span *span)
{
	if (message_read(body, &lane_form, &reader->lane)) {
		begin_lane(reader, session);
		if (disclosure_begin_lane(reader->disclosure, session, &reader->lane,
					  reader->stall))
			return LANE_LINE_HEADING;
		reader->session = NULL;
	}
	if (session != reader->session)
		reader->session = NULL;
	return reader->session && message_read(body, &span_form, span) && fit_span(reader, span) &&
			       disclosure_edit_span(reader->disclosure, &reader->lane, span) ?
		       LANE_LINE_SPAN :
		       LANE_LINE_OTHER;
}
