/*
 * Prints a series as it grows: as a table, as CSV or as lines of JSON. The columns are settled by
 * the first interval, because nothing that has been printed can be laid out again.
 */
#pragma once

#include <stdio.h>

#include "stat/series.h"
#include "stat/set.h"

enum print_format { PRINT_TABLE, PRINT_CSV, PRINT_JSON };

struct printer {
	FILE *out;
	enum print_format format;
	const struct series *series;
	const struct set *set; /* or NULL */
	bool guesses_set;
	bool shows_other_events; /* those that none of the set's figures uses */
	bool is_this_machine;

	struct column *columns;
	size_t column_count;
	size_t column_capacity;
	size_t counter_count;	   /* when the columns were settled */
	struct hashmap containers; /* by cgroup */
	size_t rows_since_heading;
};

void print_interval(struct printer *printer, const struct result *result);
void print_totals(struct printer *printer);
void print_free(struct printer *printer);

/* Appends a figure of the result as CSV has it; nothing if it is not known. */
void print_format_figure(const struct figure *figure, const struct result *result,
			 struct buffer *out);
