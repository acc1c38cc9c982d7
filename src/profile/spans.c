#include "profile/spans.h"

#include "sys/clock.h"

#define FINEST_MERGE_NS (10 * MICROSECOND_NS)

struct merged {
	int64_t resolution_ns; /* shorter spans have been given to a neighbour; or 0 */
	struct span spans[SPANS_STORED];
	size_t count;
};

static const struct field timeline_fields[] = {
	{ FIELD("resolution_ns", FIELD_INT64, struct merged, resolution_ns) },
	{ 0 },
};

static const struct field span_fields[] = {
	{ FIELD("start_ns", FIELD_INT64, struct span, start_ns) },
	{ FIELD("ns", FIELD_INT64, struct span, ns) },
	{ FIELD("kind", FIELD_NAMED, struct span, kind), .names = share_kind_names },
	{ FIELD("cpu", FIELD_INT, struct span, cpu) },
	{ FIELD("tid", FIELD_INT, struct span, tid) },
	{ FIELD("name", FIELD_CHARS, struct span, name) },
	{ FIELD("late", FIELD_BOOL, struct span, late) },
	{ 0 },
};

static const struct message_form timeline_form = { "timeline", timeline_fields };
static const struct message_form span_form = { "span", span_fields };

static bool is_alike(const struct span *a, const struct span *b)
{
	return a->kind == b->kind && a->late == b->late && a->tid == b->tid && a->cpu == b->cpu &&
	       !strcmp(a->name, b->name);
}

/* False if there is no room. */
static bool append(struct merged *merged, const struct span *span)
{
	struct span *last = merged->count ? &merged->spans[merged->count - 1] : NULL;

	if (last && (is_alike(last, span) || span->ns < merged->resolution_ns))
		last->ns += span->ns;
	else if (merged->count < SPANS_STORED)
		merged->spans[merged->count++] = *span;
	else
		return false;
	return true;
}

/* Short spans, up to one resolution of them, become one: that of whoever had most of their time. */
static struct span take_group(const struct span **next, const struct span *end,
			      int64_t resolution_ns)
{
	const struct span *first = *next, *leader = first;
	int64_t total_ns = 0, lead_ns = 0;
	struct span group;

	do {
		lead_ns += is_alike(*next, leader) ? (*next)->ns : -(*next)->ns;
		if (lead_ns < 0) {
			leader = *next;
			lead_ns = -lead_ns;
		}
		total_ns += (*next)++->ns;
	} while (*next < end && total_ns < resolution_ns && (*next)->ns < resolution_ns);
	group = *leader;
	group.start_ns = first->start_ns;
	group.ns = total_ns;
	return group;
}

static bool merge(struct merged *merged, const struct span *next, const struct span *end)
{
	for (merged->count = 0; next < end;) {
		const struct span group = take_group(&next, end, merged->resolution_ns);

		if (!append(merged, &group))
			return false;
	}
	return true;
}

void spans_write(const struct span *spans, size_t count, int64_t wall_ns, struct buffer *out)
{
	struct merged merged = { 0 };

	if (!count)
		return;
	while (!merge(&merged, spans, spans + count))
		merged.resolution_ns = MAX(2 * merged.resolution_ns, FINEST_MERGE_NS);
	message_write(out, wall_ns, &timeline_form, &merged);
	for (size_t i = 0; i < merged.count; i++)
		message_write(out, wall_ns, &span_form, &merged.spans[i]);
}
