/*
 * The table of causes as text. Its last column is words, which go on over the lines below.
 */
#pragma once

#include <stdio.h>

#include "view/causes/rows.h"

/* The caller sets the first two. */
struct cause_table {
	FILE *out;
	bool of_one_thread; /* and of a watch that has just ended, so without the worst stall */
	const char *advice; /* the latest, which is not repeated */
};

/* Prints a heading, the first rows, and the sum of the others. */
void cause_table_print(struct cause_table *table, const struct cause_rows *rows,
		       const uint32_t *ids, size_t count, size_t limit);

/* Ends a line that has so many columns already, with the row's words, its extent and its advice. */
void cause_table_print_words(struct cause_table *table, const struct cause_row *row, int indent,
			     bool advises);
