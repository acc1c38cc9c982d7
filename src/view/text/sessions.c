/*
 * report sessions: a line for each session, with its longest stall and that stall's culprit.
 */
#include <inttypes.h>

#include "analysis/diagnosis.h"
#include "ui/table.h"
#include "view/verdict.h"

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
	       (verdict_longest(filter, session) || diagnosis_keeps_calm_session(filter, session));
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
	table_printf(table, "%" PRId64, session->samples);
	table_add(table, text_of(verdict->culprit.comm));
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

static void print_table(const struct report *report, const struct session_list *list)
{
	struct table table;

	table_init(&table, columns, COUNT_OF(columns));
	for (size_t i = 0; i < list->count; i++)
		if (is_listed(&report->filter, list->sessions[i]))
			add_row(&table, &report->filter, list->sessions[i]);
	table_finish(&table, report->out);
}

#ifdef HAVE_JANSSON
static void print_json(const struct report *report, const struct session_list *list)
{
	json_t *sessions = json_array();

	for (size_t i = 0; i < list->count; i++)
		if (is_listed(&report->filter, list->sessions[i]))
			json_array_append_new(
				sessions, verdict_session_json(&report->filter, list->sessions[i]));
	json_print(json_pack("{so}", "sessions", sessions), JSON_INDENT(2), report->out);
}
#else
#define print_json print_table
#endif

static int show(const struct report *report, struct error *error)
{
	struct session_list list = { 0 };
	int result = as_json ? json_require("--json", error) : 0;

	if (result == 0)
		result = diagnosis_read(report, NULL, &list, error);
	if (result == 0)
		(as_json ? print_json : print_table)(report, &list);
	session_list_free(&list);
	return result;
}

const struct view view_sessions = {
	.name = "sessions",
	.summary = "a line for each session: time, trigger, CPU, stall and culprit",
	.options = options,
	.shows_empty_sessions = true,
	.show = show,
};
