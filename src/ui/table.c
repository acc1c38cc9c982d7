#include "ui/table.h"

#include <stdarg.h>
#include <stdlib.h>

#include "ui/display.h"

#define GAP 2
#define MIN_COLUMN_WIDTH 8
/* In a pipe nothing is cut, but one huge C++ name must not widen its whole column. */
#define MAX_PADDED_WIDTH 100
#define LONG_TABLE_BYTES ((size_t)8 << 20)

struct table_cell {
	size_t offset;
	size_t length;
	enum style style;
};

void table_init(struct table *table, const struct table_column *columns, size_t column_count)
{
	*table = (struct table){ .columns = columns,
				 .column_count = column_count,
				 .widths = memory_alloc(column_count, sizeof(size_t)) };
	for (size_t i = 0; i < column_count; i++) {
		table_add(table, text_of(columns[i].heading));
		table_style(table, STYLE_BOLD);
	}
}

void table_add(struct table *table, struct text text)
{
	struct table_cell *cell =
		MEMORY_PUSH(table->cells, table->cell_count, table->cell_capacity);

	cell->offset = table->contents.length;
	display_append(&table->contents, text.length ? text : TEXT("-"));
	cell->length = table->contents.length - cell->offset;
}

void table_printf(struct table *table, const char *format, ...)
{
	va_list arguments;
	char *cell;

	va_start(arguments, format);
	cell = memory_vformat(format, arguments);
	va_end(arguments);
	table_add(table, text_of(cell));
	free(cell);
}

void table_style(struct table *table, enum style style)
{
	table->cells[table->cell_count - 1].style = style;
}

static struct text cell_text(const struct table *table, size_t index)
{
	const struct table_cell *cell = &table->cells[index];

	return (struct text){ table->contents.bytes + cell->offset, cell->length };
}

/* Narrows the widest elastic column, one step at a time, until the rows fit. */
static void shrink(const struct table *table, size_t *widths, size_t available)
{
	size_t total = GAP * (table->column_count - 1);

	for (size_t i = 0; i < table->column_count; i++)
		total += widths[i];
	for (; total > available; total--) {
		size_t *widest = NULL;

		for (size_t i = 0; i < table->column_count; i++)
			if (table->columns[i].elastic &&
			    widths[i] > (widest ? *widest : MIN_COLUMN_WIDTH))
				widest = &widths[i];
		if (!widest)
			return;
		--*widest;
	}
}

static void print_cell(const struct table *table, size_t index, size_t width, bool cut, FILE *out)
{
	size_t column = index % table->column_count;
	enum style style = table->cells[index].style;
	struct text text = cell_text(table, index);
	const char *ellipsis = cut && display_width(text) > width ? "..." : "";
	size_t used;
	int padding;

	if (*ellipsis)
		text = display_head(text, width - strlen(ellipsis));
	used = display_width(text) + strlen(ellipsis);
	padding = used < width ? (int)(width - used) : 0;
	if (table->columns[column].right) {
		fprintf(out, "%*s", padding, "");
		padding = 0;
	}
	fprintf(out, "%s%.*s%s%s", style ? terminal_style(fileno(out), style) : "", TEXT_ARGS(text),
		ellipsis, style ? terminal_style(fileno(out), STYLE_PLAIN) : "");
	if (column + 1 < table->column_count)
		fprintf(out, "%*s", padding + GAP, "");
	else
		fputc('\n', out);
}

static void print_rows(struct table *table, FILE *out)
{
	size_t *widths = table->widths;
	size_t available = table->fits_in ?: terminal_columns(fileno(out));

	for (size_t i = 0; i < table->cell_count; i++) {
		size_t width = display_width(cell_text(table, i));

		if (width > widths[i % table->column_count] &&
		    (available || width <= MAX_PADDED_WIDTH))
			widths[i % table->column_count] = width;
	}
	if (available)
		shrink(table, widths, available);
	for (size_t i = 0; i < table->cell_count; i++)
		print_cell(table, i, widths[i % table->column_count], available > 0, out);
	table->cell_count = table->contents.length = 0;
}

void table_print_if_long(struct table *table, FILE *out)
{
	if (table->contents.length + table->cell_count * sizeof(*table->cells) > LONG_TABLE_BYTES)
		print_rows(table, out);
}

void table_free(struct table *table)
{
	free(table->widths);
	free(table->cells);
	buffer_free(&table->contents);
}

void table_finish(struct table *table, FILE *out)
{
	print_rows(table, out);
	table_free(table);
}
