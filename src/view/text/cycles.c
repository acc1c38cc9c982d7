/*
 * The view "cycles": each watched thread's period, the times of its cycles, and its misses.
 */
#include <inttypes.h>

#include "ui/table.h"
#include "view/blind_time.h"
#include "view/verdict_json.h"
#include "view/view.h"

static int as_json;

static const struct poptOption options[] = {
	{ "json", 0, POPT_ARG_NONE, &as_json, 0, "write JSON", NULL },
	POPT_TABLEEND,
};

static void add_duration(struct table *table, int64_t ns)
{
	table_printf(table, "%s", ns < 0 ? "" : clock_duration(ns).string);
}

static void add_count(struct table *table, int64_t count)
{
	if (count < 0)
		table_add(table, TEXT(""));
	else
		table_printf(table, "%" PRId64, count);
}

static void print_text(const struct view_context *context, const struct cycle_list *list)
{
	static const struct table_column columns[] = {
		{ "thread", .elastic = true }, { "tid", .right = true },
		{ "period", .right = true },   { "deadline", .right = true },
		{ "cycles", .right = true },   { "median", .right = true },
		{ "99%", .right = true },      { "longest", .right = true },
		{ "missed", .right = true },   { "host", .elastic = true },
	};
	struct table table;

	table_init(&table, columns, COUNT_OF(columns));
	for (size_t i = 0; i < list->threads.count; i++) {
		const struct cycle_figures *figures = cycle_list_at(list, i);

		table_add(&table, text_of(figures->thread.thread));
		add_count(&table, figures->thread.tid);
		add_duration(&table, figures->period_ns);
		add_duration(&table, figures->deadline_ns);
		add_count(&table, figures->cycles);
		add_duration(&table, figures->median_ns);
		add_duration(&table, figures->p99_ns);
		add_duration(&table, figures->longest_ns);
		add_count(&table, figures->misses);
		table_style(&table, figures->misses > 0 ? STYLE_RED : STYLE_PLAIN);
		table_add(&table, text_of(figures->host));
		table_print_if_long(&table, context->out);
	}
	table_finish(&table, context->out);
	blind_time_print(context->out, "\n", context->input.blindness);
}

#ifdef HAVE_JANSSON
static void print_json(const struct view_context *context, const struct cycle_list *list)
{
	struct json_writer json = { .out = context->out };

	for (size_t i = 0; i < list->threads.count; i++)
		json_write_item(&json, "threads", verdict_cycles_json(cycle_list_at(list, i)));
	json_end_list(&json, "threads");
	blind_time_write_json(&json, context->input.blindness);
	json_end_object(&json);
}
#else
#define print_json print_text
#endif

static int show(struct view_context *context, struct error *error)
{
	struct cycle_list list = { .filter = &context->input.filter };
	struct session_list sessions = { 0 };
	int result = as_json ? json_require("--json", error) : 0;

	context->input.cycles = &list;
	result = result ?: input_read(&context->input, &(struct sink){ 0 }, &sessions, error);
	if (!result && !list.threads.count && !as_json)
		result = error_set(
			error, "no watched thread's cycles %s; %s",
			filter_is_empty(list.filter) ? "are in the input" : "pass the filters",
			"a watchdog with --thread writes them at its exit, each hour, and on SIGUSR2");
	if (!result)
		(as_json ? print_json : print_text)(context, &list);
	context->input.cycles = NULL;
	session_list_free(&sessions);
	cycle_list_free(&list);
	return result;
}

const struct view view_cycles = {
	.name = "cycles",
	.summary = "each watched thread's period, cycle times and misses",
	.options = options,
	.shows_empty_sessions = true,
	.leaves_only = true,
	.show = show,
};
