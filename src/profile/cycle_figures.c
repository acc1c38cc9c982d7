#include "profile/cycle_figures.h"

#include "profile/blindness.h"
#include "profile/suspect_fields.h"

#define FIGURE(member)                                                                             \
	{                                                                                          \
		FIELD(#member, FIELD_INT64, struct cycle_figures, member)                          \
	}

static const struct field figures_fields[] = {
	SUSPECT_FIELDS(struct cycle_figures, thread.),
	{ FIELD("host", FIELD_CHARS, struct cycle_figures, host) },
	FIGURE(start_ns),
	FIGURE(end_ns),
	FIGURE(wall_ns),
	{ FIELD("has_wait", FIELD_BOOL, struct cycle_figures, has_wait) },
	FIGURE(period_ns),
	FIGURE(deadline_ns),
	FIGURE(cycles),
	FIGURE(median_ns),
	FIGURE(p99_ns),
	FIGURE(longest_ns),
	FIGURE(misses),
	FIGURE(pushed_back),
	FIGURE(unfinished_ns),
	{ 0 },
};

static const struct field times_fields[] = {
	{ FIELD("tid", FIELD_INT, struct cycle_times, tid) },
	{ FIELD("slot_ns", FIELD_INT64, struct cycle_times, slot_ns) },
	{ FIELD("slots", FIELD_STRING, struct cycle_times, slots) },
	{ FIELD("histogram", FIELD_STRING, struct cycle_times, histogram) },
	{ 0 },
};

const struct message_form cycle_figures_form = { "cycles", figures_fields };
const struct message_form cycle_times_form = { "cycle times", times_fields };

/* The figures cannot be divided by time, so a thread is kept whole if any of its time passes. */
static bool keeps_time(const struct filter *filter, const struct cycle_figures *figures,
		       struct text date)
{
	const struct blind_span span = { figures->start_ns, figures->end_ns,
					 .wall_ns = figures->wall_ns };
	struct dated_span dated;
	int64_t from_ns, to_ns;

	if (!dated_span_init(&dated, &span, date))
		return true;
	from_ns = dated.span.wall_ns;
	to_ns = from_ns + dated_span_ns(&dated);
	filter_clip_time(filter, dated.zone_seconds, &from_ns, &to_ns);
	return from_ns <= to_ns;
}

int cycle_list_add(struct cycle_list *list, const struct cycle_figures *figures, struct text date,
		   struct error *error)
{
	const int64_t thread[] = { figures->thread.tid, figures->start_ns };
	struct listed_cycles *listed;
	struct buffer key = { 0 };

	list->latest = NULL;
	if (!filter_keeps_suspect(list->filter, &figures->thread) ||
	    !keeps_time(list->filter, figures, date))
		return 0;
	if (list->threads.count == CYCLE_LIST_MOST_THREADS)
		return error_set(error, "the input has the cycles of over %d threads; %s",
				 CYCLE_LIST_MOST_THREADS, "choose fewer with --comm or --since");
	buffer_append(&key, BYTES_OF(thread));
	buffer_append(&key, text_of(figures->host));
	list->threads.value_size = sizeof(*listed);
	listed = hashmap_entry(&list->threads, buffer_text(&key));
	if (figures->end_ns >= listed->figures.end_ns || !listed->figures.thread.tid) {
		listed->figures = *figures;
		message_clear(&cycle_times_form, &listed->times);
		list->latest = listed;
	}
	buffer_free(&key);
	return 0;
}

bool cycle_list_read_times(struct cycle_list *list, struct text body)
{
	struct listed_cycles *listed = list && list->wants_times ? list->latest : NULL;
	struct cycle_times times = { 0 };

	if (!message_read(body, &cycle_times_form, &times))
		return false;
	if (listed && listed->figures.thread.tid == times.tid) {
		listed->times = times;
		list->latest = NULL;
	} else {
		message_clear(&cycle_times_form, &times);
	}
	return true;
}

void cycle_list_free(struct cycle_list *list)
{
	for (size_t i = 0; i < list->threads.count; i++) {
		struct listed_cycles *listed = hashmap_value(&list->threads, i);

		message_clear(&cycle_times_form, &listed->times);
	}
	hashmap_free(&list->threads);
}
