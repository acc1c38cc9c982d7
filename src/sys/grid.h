/*
 * A table for people: aligned under a heading, and on a terminal coloured and cut to its width.
 * The grid keeps safe copies of its cells, which are added left to right, row by row.
 */
#pragma once

#include <stdio.h>

#include "sys/buffer.h"
#include "sys/terminal.h"

struct grid_column {
	const char *heading;
	bool right;   /* numbers */
	bool elastic; /* may be cut when the terminal is too narrow */
};

struct grid {
	const struct grid_column *columns;
	size_t column_count;
	struct buffer contents;
	struct grid_cell *cells;
	size_t cell_count;
	size_t cell_capacity;
};

void grid_init(struct grid *grid, const struct grid_column *columns, size_t column_count);

/* An empty text is shown as "-". */
void grid_add(struct grid *grid, struct text text);
void grid_printf(struct grid *grid, const char *format, ...) PRINTF_LIKE(2);

/* Styles the cell that was added last. */
void grid_style(struct grid *grid, enum style style);

/* Prints the grid and frees it. */
void grid_finish(struct grid *grid, FILE *out);
