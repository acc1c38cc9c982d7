/*
 * Prints the callers and the callees of a function, as two indented tables.
 */
#pragma once

#include <stdio.h>

#include "tally/callers.h"
#include "view/meter.h"

#define CALL_TREES_DEFAULT_DEPTH 8

/* The meter gives the unit. fits_in is as in a table. */
void call_trees_print(struct callers *callers, const struct meter *meter, size_t fits_in,
		      FILE *out);
