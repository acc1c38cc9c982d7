#include "view/picture/slices.h"

#include "view/picture/columns.h"
#include "view/varint.h"

/* A timeline is its names, and then records that start with one of these. */
enum { RECORD_END, RECORD_LANE, RECORD_SPAN, RECORD_WAKE_UP };

struct packed_timeline {
	struct hashmap names;
	struct buffer records;
	size_t count;
};

static struct packed_timeline *timeline_of(struct slices *slices, const struct session *session)
{
	const uintptr_t key = (uintptr_t)session;

	slices->by_session.value_size = sizeof(struct packed_timeline);
	return hashmap_entry(&slices->by_session, HASHMAP_KEY(key));
}

/* Each number is stored plus one, so that 0 is unknown. */
static void add_record(struct packed_timeline *timeline, int type, const int64_t *numbers,
		       size_t count)
{
	varint_append(&timeline->records, (uint64_t)type);
	for (size_t i = 0; i < count; i++)
		varint_append(&timeline->records, numbers[i] < 0 ? 0 : (uint64_t)numbers[i] + 1);
	timeline->count++;
}

static void add_lane(struct packed_timeline *timeline, const struct lane *lane, int stall)
{
	const int64_t name = hashmap_add(&timeline->names, text_of(lane->name));
	const int64_t numbers[] = { lane->kind, stall, lane->cpu,	   lane->pid,
				    lane->tid,	name,  lane->resolution_ns };

	add_record(timeline, RECORD_LANE, numbers, COUNT_OF(numbers));
}

static void add_span(struct packed_timeline *timeline, const struct span *span, int64_t gap_ns)
{
	const int64_t name = hashmap_add(&timeline->names, text_of(span->name));
	const int64_t numbers[] = { gap_ns, span->ns, span->kind, span->cpu, span->tid, name };
	const int64_t wake_up[] = { span->woken_ns, span->waker_tid, span->waker_cpu };

	add_record(timeline, RECORD_SPAN, numbers, COUNT_OF(numbers));
	if (span->woken_ns >= 0)
		add_record(timeline, RECORD_WAKE_UP, wake_up, COUNT_OF(wake_up));
}

void slices_add_message(struct slices *slices, const struct session *session, struct text body)
{
	struct span span;
	const enum lane_line line = lane_reader_take(&slices->reader, session, body, &span);
	struct packed_timeline *timeline;

	if (line == LANE_LINE_OTHER)
		return;
	timeline = timeline_of(slices, session);
	slices->count -= timeline->count;
	if (line == LANE_LINE_HEADING)
		add_lane(timeline, &slices->reader.lane, slices->reader.stall);
	else if (timeline->count)
		add_span(timeline, &span, span.start_ns - slices->end_ns);
	slices->count += timeline->count;
	slices->end_ns = line == LANE_LINE_SPAN ? span_end_ns(&span) : 0;
}

static void clear(struct packed_timeline *timeline)
{
	hashmap_free(&timeline->names);
	buffer_free(&timeline->records);
	timeline->count = 0;
}

bool slices_take(struct slices *slices, const struct session *session, struct buffer *out)
{
	struct packed_timeline *timeline = timeline_of(slices, session);
	bool has_timeline = timeline->count;

	if (has_timeline && out) {
		columns_pack_strings(&timeline->names, out);
		buffer_append(out, buffer_text(&timeline->records));
		varint_append(out, RECORD_END);
	}
	slices->count -= out ? 0 : timeline->count;
	clear(timeline);
	return has_timeline;
}

void slices_free(struct slices *slices)
{
	for (size_t id = 0; id < slices->by_session.count; id++)
		clear(hashmap_value(&slices->by_session, id));
	hashmap_free(&slices->by_session);
}
