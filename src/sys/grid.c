#include "sys/grid.h"

#include <stdarg.h>
#include <stdlib.h>

#include "sys/display.h"

#define GAP 2
#define NARROWEST 8
/* One huge C++ name must not pad every other row of a pipe to its length. */
#define WIDEST_PADDING 100

struct grid_cell {
	size_t offset;
	size_t length;
	enum style style;
};

void grid_init(struct grid *grid, const struct grid_column *columns, size_t column_count)
{
	*grid = (struct grid){ .columns = columns, .column_count = column_count };
	for (size_t i = 0; i < column_count; i++) {
		grid_add(grid, text_of(columns[i].heading));
		grid_style(grid, STYLE_BOLD);
	}
}

void grid_add(struct grid *grid, struct text text)
{
	struct grid_cell *cell = MEMORY_PUSH(grid->cells, grid->cell_count, grid->cell_capacity);

	cell->offset = grid->contents.length;
	display_append(&grid->contents, text.length ? text : TEXT("-"));
	cell->length = grid->contents.length - cell->offset;
}

void grid_printf(struct grid *grid, const char *format, ...)
{
	va_list arguments;
	char *cell;

	va_start(arguments, format);
	if (vasprintf(&cell, format, arguments) < 0)
		memory_exhausted();
	va_end(arguments);
	grid_add(grid, text_of(cell));
	free(cell);
}

void grid_style(struct grid *grid, enum style style)
{
	grid->cells[grid->cell_count - 1].style = style;
}

static struct text cell_text(const struct grid *grid, size_t index)
{
	const struct grid_cell *cell = &grid->cells[index];

	return (struct text){ grid->contents.bytes + cell->offset, cell->length };
}

/* Narrows the widest elastic column, again and again, until the rows fit. */
static void shrink(const struct grid *grid, size_t *widths, size_t room)
{
	size_t total = GAP * (grid->column_count - 1);

	for (size_t i = 0; i < grid->column_count; i++)
		total += widths[i];
	for (; total > room; total--) {
		size_t *widest = NULL;

		for (size_t i = 0; i < grid->column_count; i++)
			if (grid->columns[i].elastic && widths[i] > (widest ? *widest : NARROWEST))
				widest = &widths[i];
		if (!widest)
			return;
		--*widest;
	}
}

static void print_cell(const struct grid *grid, size_t index, size_t width, bool cut, FILE *out)
{
	size_t column = index % grid->column_count;
	enum style style = grid->cells[index].style;
	struct text text = cell_text(grid, index);
	const char *mark = cut && display_width(text) > width ? "..." : "";
	size_t used;
	int padding;

	if (*mark)
		text = display_head(text, width - strlen(mark));
	used = display_width(text) + strlen(mark);
	padding = used < width ? (int)(width - used) : 0;
	if (grid->columns[column].right) {
		fprintf(out, "%*s", padding, "");
		padding = 0;
	}
	fprintf(out, "%s%.*s%s%s", style ? terminal_style(fileno(out), style) : "", TEXT_ARGS(text),
		mark, style ? terminal_style(fileno(out), STYLE_PLAIN) : "");
	if (column + 1 < grid->column_count)
		fprintf(out, "%*s", padding + GAP, "");
	else
		fputc('\n', out);
}

void grid_finish(struct grid *grid, FILE *out)
{
	size_t *widths = memory_alloc(grid->column_count, sizeof(*widths));
	size_t room = terminal_columns(fileno(out));

	for (size_t i = 0; i < grid->cell_count; i++) {
		size_t width = display_width(cell_text(grid, i));

		if (width > widths[i % grid->column_count] && (room || width <= WIDEST_PADDING))
			widths[i % grid->column_count] = width;
	}
	if (room)
		shrink(grid, widths, room);
	for (size_t i = 0; i < grid->cell_count; i++)
		print_cell(grid, i, widths[i % grid->column_count], room > 0, out);
	free(widths);
	free(grid->cells);
	buffer_free(&grid->contents);
}
