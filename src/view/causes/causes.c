/*
 * The view "causes": what to fix first, and with --before, whether a fix has helped.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "view/blind_time.h"
#include "view/causes/change.h"
#include "view/causes/row_json.h"
#include "view/causes/row_text.h"
#include "view/gate.h"
#include "view/text/stall_text.h"
#include "view/view.h"

/* With their advice they fill a screen. */
#define USUAL_ROWS 8

static struct {
	int json;
	char *order, *limit;
	const char **before;
} given;

static const struct poptOption options[] = {
	{ "json", 0, POPT_ARG_NONE, &given.json, 0, "write JSON", NULL },
	{ "sort", 0, POPT_ARG_STRING, &given.order, 0, "what to rank them by (total)",
	  "total|longest|count" },
	{ "limit", 0, POPT_ARG_STRING, &given.limit, 0,
	  "show only the first N causes (8; in JSON all)", "N" },
	{ "before", 0, POPT_ARG_ARGV, &given.before, 0,
	  "compare with this earlier profile; repeatable", "FILE" },
	POPT_TABLEEND,
};

struct report {
	struct view_context *context;
	enum cause_order order;
	size_t limit;
	struct watch_causes now, before;
};

static int read_watch(struct view_context context, struct watch_causes *watch, struct error *error)
{
	watch->rows.filter = watch->watched.filter = context.input.gate->filter;
	context.input.watched = &watch->watched;
	if (view_read_sessions(&context, cause_rows_add_session, &watch->rows, error) < 0)
		return -1;
	cause_rows_finish(&watch->rows, &watch->watched);
	watch->seen_ns = MAX(watch->watched.total_ns - context.input.blindness->total_ns, 0);
	if (!given.before || watch->seen_ns)
		return 0;
	return error_set(error, "%s tells of no time that was watched, so it has no rates; %s",
			 context.input.paths[0],
			 "compare profiles that a watchdog wrote, or traces");
}

/* What chooses a time or a place in the later input would leave nothing of the earlier. */
static int read_before(struct report *report, struct error *error)
{
	struct view_context context = *report->context;
	struct filter *filter = &context.input.filter;
	struct blindness blindness = { .filter = filter };
	int result;

	filter->since = filter->until = (struct moment){ 0 };
	filter->sessions.count = filter->stalls.count = 0;
	context.input.paths = given.before;
	context.input.blindness = &blindness;
	context.input.gate = &(struct gate){ .filter = filter };
	context.input.imports = filter;
	result = read_watch(context, &report->before, error);
	blindness_free(&blindness);
	return result;
}

static void print_watched(FILE *out, const char *lead, const struct watch_causes *watch)
{
	fprintf(out, "%s for %s%s", lead, watch->watched.is_least ? "at least " : "",
		clock_duration(given.before ? watch->seen_ns : watch->watched.total_ns).string);
}

static void print_coverage(const struct report *report)
{
	const struct input_spec *input = &report->context->input;
	FILE *out = report->context->out;

	if (input->gate->unexplained)
		fprintf(out, "%" PRId64 " more stalls were counted and not explained\n",
			input->gate->unexplained);
	if (given.before) {
		print_watched(out, "seen before", &report->before);
		print_watched(out, ", and now", &report->now);
	} else if (report->now.watched.total_ns) {
		print_watched(out, "watched", &report->now);
	} else if (!input->blindness->total_ns) {
		return;
	}
	if (input->blindness->total_ns)
		fprintf(out, "%sblind for %s, so stalls may be missing; report why says when",
			report->now.watched.total_ns ? "; " : "",
			clock_duration(input->blindness->total_ns).string);
	fputc('\n', out);
}

static void print_text(const struct report *report)
{
	const struct cause_rows *rows = &report->now.rows;
	struct cause_table table = { .out = report->context->out };
	uint32_t *ids = cause_rows_sort(rows, report->order);

	if (rows->rows.count) {
		cause_table_print(&table, rows, ids, rows->rows.count, report->limit);
		fprintf(table.out, "\nreport why --stall %d explains the worst of the first row\n",
			cause_row_at(rows, ids[0])->worst.number);
	} else {
		fputs(filter_is_empty(rows->filter) ? NO_STALL "\n" :
						      "no stall passes the filters\n",
		      table.out);
	}
	print_coverage(report);
	free(ids);
}

static int print_rates(FILE *out, const struct cause_row *row, double units)
{
	if (!row)
		return fprintf(out, "%6s %7s  ", "-", "-");
	return fprintf(out, (double)row->incidents / units < 100 ? "%6.3g %7s  " : "%6.0f %7s  ",
		       (double)row->incidents / units,
		       clock_duration((int64_t)MIN((double)row->total_ns / units, 1e18)).string);
}

static void print_changes(const struct report *report, const struct cause_change *changes,
			  size_t count)
{
	const bool is_short = MAX(report->before.seen_ns, report->now.seen_ns) < HOUR_NS;
	const double unit_ns = (double)(is_short ? MINUTE_NS : HOUR_NS);
	struct cause_table table = { .out = report->context->out };

	if (count)
		fprintf(table.out, "%9s%14s  %14s\n%-9s%6s %7s  %6s %7s  late, and cause\n", "",
			"before", "now", "change", "stalls", "lost", "stalls", "lost");
	for (size_t i = 0; i < MIN(count, report->limit); i++) {
		const struct cause_change *change = &changes[i];
		int columns =
			fprintf(table.out, "%s%-*s", change->name, 9 - (int)strlen(change->name),
				change->within_chance ? "?" : "");

		columns += print_rates(table.out, change->before,
				       (double)report->before.seen_ns / unit_ns);
		columns +=
			print_rates(table.out, change->now, (double)report->now.seen_ns / unit_ns);
		cause_table_print_words(&table, change->now ?: change->before, columns,
					change->now);
	}
	if (count > report->limit)
		fprintf(table.out, "and %zu smaller changes\n", count - report->limit);
	if (count)
		fprintf(table.out, "\nfigures are for %s; a change with ? is within chance\n",
			is_short ? "a minute" : "an hour");
	else
		fputs("neither has a stall\n", table.out);
	print_coverage(report);
}

#ifdef HAVE_JANSSON
static json_t *change_json(const struct cause_change *change)
{
	json_t *object = cause_row_json(change->now ?: change->before);
	json_t *more = json_pack("{ss sb so}", "change", change->name, "within_chance",
				 change->within_chance, "before",
				 change->before ? cause_row_json(change->before) : json_null());
	json_t *gone = json_pack("{si si sn sn sn sn sn}", "incidents", 0, "total_ns", 0,
				 "longest_ns", "period_ns", "worst", "first", "last");

	json_object_update(object, more);
	if (!change->now)
		json_object_update(object, gone);
	json_decref(more);
	json_decref(gone);
	return object;
}

static void print_json(const struct report *report, const struct cause_change *changes,
		       size_t count)
{
	const struct input_spec *input = &report->context->input;
	struct json_writer json = { .out = report->context->out };
	uint32_t *ids = cause_rows_sort(&report->now.rows, report->order);

	for (size_t i = 0; i < MIN(count, report->limit); i++)
		json_write_item(&json, "causes",
				changes ? change_json(&changes[i]) :
					  cause_row_json(cause_row_at(&report->now.rows, ids[i])));
	json_end_list(&json, "causes");
	json_write_member(&json, "watched_ns", json_known(report->now.watched.total_ns ?: -1));
	json_write_member(&json, "watched_at_least", json_boolean(report->now.watched.is_least));
	json_write_member(&json, "seen_ns", json_known(report->now.seen_ns ?: -1));
	json_write_member(&json, "before_seen_ns", json_known(report->before.seen_ns ?: -1));
	json_write_member(&json, "unexplained_stalls", json_integer(input->gate->unexplained));
	blind_time_write_json(&json, input->blindness);
	json_end_object(&json);
	free(ids);
}
#else
#define print_json print_changes
#endif

static void print(const struct report *report)
{
	size_t count = report->now.rows.rows.count;
	struct cause_change *changes =
		given.before ? cause_changes(&report->before, &report->now, &count) : NULL;

	if (given.json)
		print_json(report, changes, count);
	else if (changes)
		print_changes(report, changes, count);
	else
		print_text(report);
	free(changes);
}

static int read_options(struct report *report, struct error *error)
{
	static const char *const orders[] = { "total", "longest", "count" };

	while (given.order && report->order < COUNT_OF(orders) &&
	       strcmp(given.order, orders[report->order]) != 0)
		report->order++;
	if (report->order == COUNT_OF(orders))
		return error_usage(error, "--sort: '%s' is no order; use total, longest or count",
				   given.order);
	if (given.order && given.before)
		return error_usage(error,
				   "--before ranks by the size of the change; leave --sort out");
	if (view_parse_limit(given.limit, &report->limit, error) < 0)
		return -1;
	if (!given.limit && !given.json)
		report->limit = USUAL_ROWS;
	return given.json ? json_require("--json", error) : 0;
}

static int show(struct view_context *context, struct error *error)
{
	struct report report = { .context = context };
	int result = read_options(&report, error);

	if (!result && given.before)
		result = read_before(&report, error);
	if (!result)
		result = read_watch(*context, &report.now, error);
	if (!result)
		print(&report);
	cause_rows_free(&report.now.rows);
	cause_rows_free(&report.before.rows);
	watched_time_free(&report.now.watched);
	watched_time_free(&report.before.watched);
	return result;
}

const struct view view_causes = {
	.name = "causes",
	.summary = "the stalls by cause, the costliest first: what to fix",
	.options = options,
	.shows_empty_sessions = true,
	.shows_stalls = true,
	.show = show,
};
