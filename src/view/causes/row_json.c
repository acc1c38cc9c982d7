#include "view/causes/row_json.h"

#include "view/verdict_json.h"

#ifdef HAVE_JANSSON

static json_t *place_json(const struct stall_place *place)
{
	return json_pack("{so so so}", "stall", json_known(place->number ?: -1), "session",
			 json_known(place->session ?: -1), "time",
			 json_text(text_of(place->date.string)));
}

json_t *cause_row_json(const struct cause_row *row)
{
	struct buffer late = { 0 };
	json_t *object;

	cause_row_subject(row, &late);

	/* clang-format off */
	object = json_pack("{ss so so so so sI sI so so si so so so sb sb so so}",
		"cause", cause_names[row->verdict.cause],
		"mechanism", json_text(text_of(kernel_work_names[row->verdict.work])),
		"culprit", verdict_culprit_json(&row->verdict),
		"subject", row->has_subject ? verdict_task_json(&row->subject) : json_null(),
		"late", json_text(buffer_text(&late)),
		"incidents", (json_int_t)row->incidents,
		"total_ns", (json_int_t)row->total_ns,
		"longest_ns", json_known(row->longest_ns),
		"period_ns", json_known(row->period_ns),
		"hosts", row->hosts,
		"worst", place_json(&row->worst),
		"first", place_json(&row->first),
		"last", place_json(&row->last),
		"began", row->began,
		"ended", row->ended,
		"summary", json_text(text_of(row->words)),
		"advice", json_text(text_of(row->advice)));
	/* clang-format on */
	buffer_free(&late);
	return object;
}

#endif
