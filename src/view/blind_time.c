#include "view/blind_time.h"

#include <inttypes.h>

#include "ui/table.h"

#define SPANS_PRINTED 10

static const char *const meanings[BLIND_REASON_COUNT] = {
	[BLIND_UNKNOWN] = "the profile gives no reason that this release knows",
	[BLIND_START] = "poor-perf or its perf had not yet started",
	[BLIND_PERF] = "perf had died or hung",
	[BLIND_LOST] = "perf lost events",
	[BLIND_READER] = "the reader of the trace was stuck, or had died",
	[BLIND_SHED] = "a busy CPU was traced in too little detail",
	[BLIND_BUDGET] = "stalls were counted, and left out of the profile",
	[BLIND_QUEUE] = "a thread's queue was never empty, so its cycles ran together",
};

static void print_reasons(FILE *out, const struct blindness *blindness)
{
	static const struct table_column columns[] = {
		{ "blind", .right = true },
		{ .heading = "reason" },
		{ "meaning", .elastic = true },
	};
	struct table table;

	table_init(&table, columns, COUNT_OF(columns));
	for (enum blind_reason reason = 0; reason < BLIND_REASON_COUNT; reason++) {
		if (!blindness->reason_ns[reason])
			continue;
		table_add(&table, text_of(clock_duration(blindness->reason_ns[reason]).string));
		table_add(&table, text_of(blind_reason_names[reason]));
		table_add(&table, text_of(meanings[reason]));
	}
	table_finish(&table, out);
}

static void print_spans(FILE *out, const struct blindness *blindness)
{
	static const struct table_column columns[] = {
		{ "blind", .right = true },
		{ .heading = "reason" },
		{ .heading = "from" },
		{ "host", .elastic = true },
	};
	struct table table;

	table_init(&table, columns, COUNT_OF(columns));
	for (size_t i = 0; i < blindness->count; i++) {
		const struct dated_span *dated = &blindness->spans[i];

		table_add(&table, text_of(clock_duration(dated_span_ns(dated)).string));
		table_add(&table, text_of(blind_reason_names[dated->span.reason]));
		table_add(&table, text_of(dated_span_date(dated).string));
		table_add(&table, text_of(dated->span.host));
	}
	table_finish(&table, out);
}

void blind_time_print(FILE *out, const char *lead, struct blindness *blindness)
{
	if (!blindness->total_ns)
		return;
	blindness_keep_longest(blindness, SPANS_PRINTED);
	fprintf(out, "%spoor-perf was blind for %s, so stalls may be missing\n\n", lead,
		clock_duration(blindness->total_ns).string);
	print_reasons(out, blindness);
	fputc('\n', out);
	print_spans(out, blindness);
	if (blindness->joined_count > SPANS_PRINTED)
		fprintf(out, "these are the longest %d of %" PRId64 " spans\n", SPANS_PRINTED,
			blindness->joined_count);
}

#ifdef HAVE_JANSSON

static json_t *reasons_json(const struct blindness *blindness)
{
	json_t *list = json_array();

	for (enum blind_reason reason = 0; reason < BLIND_REASON_COUNT; reason++)
		if (blindness->reason_ns[reason])
			json_array_append_new(
				list, json_pack("{ss sI ss}", "reason", blind_reason_names[reason],
						"ns", (json_int_t)blindness->reason_ns[reason],
						"meaning", meanings[reason]));
	return list;
}

static json_t *span_json(const struct dated_span *dated)
{
	const struct blind_span *span = &dated->span;

	/* clang-format off */
	return json_pack("{so so so sI sI sI ss}",
		"host", json_text(text_of(span->host)),
		"time", json_text(text_of(dated_span_date(dated).string)),
		"epoch_ms", json_known(dated->has_no_date ? -1 : span->wall_ns / MILLISECOND_NS),
		"start_ns", (json_int_t)span->start_ns,
		"end_ns", (json_int_t)span->end_ns,
		"length_ns", (json_int_t)dated_span_ns(dated),
		"reason", blind_reason_names[span->reason]);
	/* clang-format on */
}

json_t *blind_time_json(struct blindness *blindness)
{
	json_t *spans = json_array();

	blindness_keep_longest(blindness, BLINDNESS_MOST_SPANS);
	for (size_t i = 0; i < blindness->count; i++)
		json_array_append_new(spans, span_json(&blindness->spans[i]));

	/* clang-format off */
	return json_pack("{sI so sI so}",
		"blind_ns", (json_int_t)blindness->total_ns,
		"blind_reasons", reasons_json(blindness),
		"blind_count", (json_int_t)blindness->joined_count,
		"blind", spans);
	/* clang-format on */
}

void blind_time_write_json(struct json_writer *writer, struct blindness *blindness)
{
	json_t *members = blind_time_json(blindness), *value;
	const char *key;

	json_object_foreach(members, key, value) json_write_member(writer, key, json_incref(value));
	json_decref(members);
}

#endif
