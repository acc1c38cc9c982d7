/*
 * A table for people: aligned under a heading, and on a terminal coloured and cut to its width.
 * It keeps safe copies of its cells, which are added left to right, row by row.
 */
#pragma once

#include <stdio.h>

#include "sys/buffer.h"
#include "ui/terminal.h"

struct table_column {
	const char *heading;
	bool right;   /* aligned right, as numbers are */
	bool elastic; /* may be cut when the terminal is too narrow */
};

struct table {
	const struct table_column *columns;
	size_t column_count;
	struct buffer contents;
	struct table_cell *cells;
	size_t cell_count;
	size_t cell_capacity;
	size_t fits_in; /* columns, for a stream that is not itself the terminal; or 0 */
	size_t *widths; /* of the rows that have been printed */
};

void table_init(struct table *table, const struct table_column *columns, size_t column_count);

/* An empty text is shown as "-". */
void table_add(struct table *table, struct text text);
void table_printf(struct table *table, const char *format, ...) PRINTF_LIKE(2);

/* Styles the cell that was added last. */
void table_style(struct table *table, enum style style);

/* Between rows: prints those so far, if they are very many. Later ones may widen the columns. */
void table_print_if_long(struct table *table, FILE *out);

/* Frees it without printing. */
void table_free(struct table *table);

/* Prints the table and frees it. */
void table_finish(struct table *table, FILE *out);
