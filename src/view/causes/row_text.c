#include "view/causes/row_text.h"

#include <inttypes.h>

#include "ui/display.h"
#include "ui/terminal.h"

#define NARROWEST_WORDS 30

/* Empties the buffer. The first line has been indented. */
static void print_wrapped(FILE *out, struct buffer *words, int indent)
{
	size_t columns = terminal_columns(fileno(out));
	struct buffer safe = { 0 };

	display_append(&safe, buffer_text(words));
	columns = columns > (size_t)indent + NARROWEST_WORDS ? columns - (size_t)indent : 0;
	for (struct text rest = buffer_text(&safe); rest.length;) {
		struct text line = display_next_line(&rest, columns);

		fprintf(out, "%.*s\n%*s", TEXT_ARGS(line), rest.length ? indent : 0, "");
	}
	buffer_free(&safe);
	words->length = 0;
}

void cause_table_print_words(struct cause_table *table, const struct cause_row *row, int indent,
			     bool advises)
{
	struct buffer words = { 0 }, extent = { 0 };

	if (!table->of_one_thread) {
		cause_row_subject(row, &words);
		buffer_append(&words, TEXT(", "));
	}
	buffer_append(&words, text_of(row->words));
	cause_row_extent(row, &extent);
	if (extent.length)
		buffer_printf(&words, " (%s)", buffer_string(&extent));
	print_wrapped(table->out, &words, indent);
	if (advises && row->advice != table->advice) {
		fprintf(table->out, "%*s", indent, "");
		buffer_printf(&words, "try: %s", row->advice);
		print_wrapped(table->out, &words, indent);
	}
	table->advice = advises ? row->advice : NULL;
	buffer_free(&extent);
	buffer_free(&words);
}

static struct label duration_or_blank(int64_t ns)
{
	return ns < 0 ? (struct label){ "" } : clock_duration(ns);
}

/* Returns how many columns it has printed. */
static int print_figures(const struct cause_table *table, const struct cause_row *row)
{
	int columns =
		fprintf(table->out, "%*" PRId64 "  %7s  %7s  %7s  ", table->of_one_thread ? 8 : 6,
			row->incidents, clock_duration(row->total_ns).string,
			duration_or_blank(row->longest_ns).string,
			duration_or_blank(row->period_ns).string);

	if (table->of_one_thread)
		return columns;
	return columns + fprintf(table->out, "%5.0d  ", row->worst.number);
}

void cause_table_print(struct cause_table *table, const struct cause_rows *rows,
		       const uint32_t *ids, size_t count, size_t limit)
{
	struct cause_row others = { .longest_ns = -1, .period_ns = -1 };

	fprintf(table->out, "%s  %7s  %7s  %7s  %s\n", table->of_one_thread ? "  missed" : "stalls",
		"total", "longest", "every",
		table->of_one_thread ? "cause" : "worst  late, and cause");
	table->advice = NULL;
	for (size_t i = 0; i < count; i++) {
		const struct cause_row *row = cause_row_at(rows, ids[i]);

		if (i < limit) {
			cause_table_print_words(table, row, print_figures(table, row), true);
			continue;
		}
		others.incidents += MIN(row->incidents, INT64_MAX - others.incidents);
		others.total_ns += MIN(row->total_ns, INT64_MAX - others.total_ns);
		others.longest_ns = MAX(others.longest_ns, row->longest_ns);
	}
	if (count <= limit)
		return;
	print_figures(table, &others);
	fprintf(table->out, "%zu other cause%s\n", count - limit, count - limit == 1 ? "" : "s");
}
