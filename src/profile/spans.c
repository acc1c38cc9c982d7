#include "profile/spans.h"

#include "sys/clock.h"
#include "sys/memory.h"

#define FINEST_MERGE_NS MICROSECOND_NS
#define LONGEST_LANE ((size_t)4 * SPANS_STORED)

const char *const span_kind_names[] = {
	[SPAN_UNACCOUNTED] = "unaccounted",
	[SPAN_TASK] = "task",
	[SPAN_IRQ] = "irq",
	[SPAN_SOFTIRQ] = "softirq",
	[SPAN_WAITING] = "waiting",
	[SPAN_BLOCKED] = "blocked",
	[SPAN_TIMER] = "timer",
	[SPAN_THROTTLED] = "throttled",
	NULL,
};

static const char *const lane_kind_names[] = {
	[LANE_PATH] = "path",
	[LANE_CPU] = "cpu",
	[LANE_THREAD] = "thread",
	NULL,
};

static const struct field lane_fields[] = {
	{ FIELD("lane", FIELD_NAMED, struct lane, kind), .names = lane_kind_names },
	{ FIELD("cpu", FIELD_INT, struct lane, cpu) },
	{ FIELD("pid", FIELD_INT, struct lane, pid) },
	{ FIELD("tid", FIELD_INT, struct lane, tid) },
	{ FIELD("name", FIELD_CHARS, struct lane, name) },
	{ FIELD("resolution_ns", FIELD_INT64, struct lane, resolution_ns) },
	{ 0 },
};

static const struct field span_fields[] = {
	{ FIELD("start_ns", FIELD_INT64, struct span, start_ns) },
	{ FIELD("ns", FIELD_INT64, struct span, ns) },
	{ FIELD("kind", FIELD_NAMED, struct span, kind), .names = span_kind_names },
	{ FIELD("cpu", FIELD_INT, struct span, cpu) },
	{ FIELD("tid", FIELD_INT, struct span, tid) },
	{ FIELD("name", FIELD_CHARS, struct span, name) },
	{ FIELD("woken_ns", FIELD_INT64, struct span, woken_ns) },
	{ FIELD("waker_tid", FIELD_INT, struct span, waker_tid) },
	{ FIELD("waker_cpu", FIELD_INT, struct span, waker_cpu) },
	{ 0 },
};

const struct message_form lane_form = { "timeline", lane_fields };
const struct message_form span_form = { "span", span_fields };

struct span span_between(int64_t start_ns, int64_t end_ns, enum span_kind kind, struct text name)
{
	struct span span = { start_ns,	      end_ns - start_ns, .woken_ns = -1, .waker_tid = -1,
			     .waker_cpu = -1, .kind = kind,	 .cpu = -1,	 .tid = -1 };

	text_copy(name, span.name, sizeof(span.name));
	return span;
}

struct lane lane_of_kind(enum lane_kind kind)
{
	return (struct lane){ kind, .cpu = -1, .pid = -1, .tid = -1 };
}

static bool is_alike(const struct span *a, const struct span *b)
{
	return a->kind == b->kind && a->tid == b->tid && a->cpu == b->cpu &&
	       !strcmp(a->name, b->name);
}

static bool touches(const struct span *a, const struct span *b)
{
	return span_end_ns(a) == b->start_ns || span_end_ns(b) == a->start_ns;
}

static void extend(struct span *span, const struct span *neighbour)
{
	span->start_ns = MIN(span->start_ns, neighbour->start_ns);
	span->ns += neighbour->ns;
}

/* Short spans, up to one resolution of them, become one: that of whoever had most of their time. */
static struct span take_group(const struct span **next, const struct span *end,
			      int64_t resolution_ns)
{
	const struct span *leader = (*next)++;
	struct span extent = *leader, group;
	int64_t lead_ns = leader->ns;

	for (; *next < end && extent.ns < resolution_ns && (*next)->ns < resolution_ns &&
	       touches(&extent, *next);
	     ++*next) {
		lead_ns += is_alike(*next, leader) ? (*next)->ns : -(*next)->ns;
		if (lead_ns < 0) {
			leader = *next;
			lead_ns = -lead_ns;
		}
		extend(&extent, *next);
	}
	group = *leader;
	group.start_ns = extent.start_ns;
	group.ns = extent.ns;
	return group;
}

/* Returns how many spans that gives. They replace the lane's only if it is to be applied. */
static size_t merge(struct lane *lane, int64_t resolution_ns, bool apply)
{
	const struct span *next = lane->spans, *end = next + lane->count;
	struct span last = { 0 };
	size_t count = 0;

	while (next < end) {
		const struct span group = take_group(&next, end, resolution_ns);

		if (count && touches(&last, &group) &&
		    (is_alike(&last, &group) || group.ns < resolution_ns)) {
			extend(&last, &group);
		} else {
			last = group;
			count++;
		}
		if (apply)
			lane->spans[count - 1] = last;
	}
	return count;
}

void lane_merge(struct lane *lane, size_t most)
{
	if (!lane->count)
		return;
	while (merge(lane, lane->resolution_ns, false) > most && lane->resolution_ns < NEVER_NS / 4)
		lane->resolution_ns = MAX(2 * lane->resolution_ns, FINEST_MERGE_NS);
	lane->count = merge(lane, lane->resolution_ns, true);
}

void lane_add(struct lane *lane, struct span span)
{
	if (span.ns <= 0)
		return;
	if (lane->count == LONGEST_LANE)
		lane_merge(lane, LONGEST_LANE / 2);
	*MEMORY_PUSH(lane->spans, lane->count, lane->capacity) = span;
}

void lane_write(const struct lane *lane, const char *date, struct buffer *out)
{
	if (lane->count)
		message_write(out, date, &lane_form, lane);
	for (size_t i = 0; i < lane->count; i++)
		message_write(out, date, &span_form, &lane->spans[i]);
}
