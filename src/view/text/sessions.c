/*
 * The view "sessions": a line for each session, with its longest stall and that stall's culprit.
 */
#include <inttypes.h>

#include "ui/json.h"
#include "ui/table.h"
#include "verdict/diagnosis.h"
#include "view/blind_time.h"
#include "view/verdict_json.h"
#include "view/view.h"
#include "words/verdict.h"

static int as_json;

static const struct poptOption options[] = {
	{ "json", 0, POPT_ARG_NONE, &as_json, 0, "write JSON", NULL },
	POPT_TABLEEND,
};

static const struct table_column columns[] = {
	{ .heading = "session", .right = true },
	{ .heading = "time" },
	{ .heading = "trigger" },
	{ .heading = "cpu" },
	{ .heading = "stall", .right = true },
	{ .heading = "samples", .right = true },
	{ .heading = "culprit", .elastic = true },
	{ .heading = "function", .elastic = true },
	{ .heading = "notes", .elastic = true },
};

static bool is_listed(const struct filter *filter, const struct session *session)
{
	return session->number &&
	       (verdict_longest(filter, session) || diagnosis_keeps_unstalled(filter, session));
}

static void note(struct buffer *notes, const char *words)
{
	buffer_printf(notes, "%s%s", notes->length ? ", " : "", words);
}

static void add_row(struct table *table, const struct filter *filter, const struct session *session)
{
	const struct incident *incident = verdict_longest(filter, session);
	const struct verdict *verdict = incident ? &incident->verdict : &session->busiest;
	struct buffer cell = { 0 };

	table_printf(table, "%d", session->number);
	table_add(table, text_of(session->date.string));
	table_add(table, text_of(session_kind_name(session->kind)));
	table_add(table, text_of(cpus_format(&session->cpus).string));
	if (incident)
		verdict_length(&incident->stall, &cell);
	table_add(table, buffer_text(&cell));
	table_printf(table, "%" PRId64, session_shown_samples(session));
	table_add(table, text_of(verdict->name[0] && !verdict->act ? verdict->name :
								     verdict->culprit.comm));
	table_style(table, incident ? STYLE_RED : STYLE_PLAIN);
	table_add(table, text_of(verdict->function ?: verdict->file));

	cell.length = 0;
	if (session->incident_count > 1)
		buffer_printf(&cell, "%zu stalls", session->incident_count);
	if (session->cut_short)
		note(&cell, "cut short");
	if (session->failure)
		note(&cell, "failed");
	if (session->lost_samples > 0)
		note(&cell, "lost samples");
	table_add(table, buffer_text(&cell));
	buffer_free(&cell);
}

struct listing {
	const struct view_context *context;
	struct table table;
	struct json_writer json;
};

static int add_session(void *state, struct session *session, struct error *error)
{
	struct listing *listing = state;
	const struct filter *filter = &listing->context->input.filter;

	(void)error;
	if (!is_listed(filter, session))
		return 0;
#ifdef HAVE_JANSSON
	if (as_json) {
		json_write_item(&listing->json, "sessions", verdict_session_json(filter, session));
		return 0;
	}
#endif
	add_row(&listing->table, filter, session);
	table_print_if_long(&listing->table, listing->context->out);
	return 0;
}

static int show(struct view_context *context, struct error *error)
{
	struct listing listing = { context, .json.out = context->out };
	int result;

	if (as_json && json_require("--json", error) < 0)
		return -1;
	table_init(&listing.table, columns, COUNT_OF(columns));
	result = view_read_sessions(context, add_session, &listing, error);
	if (result < 0 || as_json) {
		table_free(&listing.table);
	} else {
		table_finish(&listing.table, context->out);
		blind_time_print(context->out, "\n", context->input.blindness);
	}
#ifdef HAVE_JANSSON
	if (result == 0 && as_json) {
		json_end_list(&listing.json, "sessions");
		blind_time_write_json(&listing.json, context->input.blindness);
		json_end_object(&listing.json);
	}
#endif
	return result;
}

const struct view view_sessions = {
	.name = "sessions",
	.summary = "a line for each session: time, trigger, CPU, stall and culprit",
	.options = options,
	.shows_empty_sessions = true,
	.show = show,
};
