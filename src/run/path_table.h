/*
 * The critical path for people: its threads by name, each with its longest functions. The rows add
 * up to the wall time.
 */
#pragma once

#include <stdio.h>

#include "offcpu/critical_path.h"

/* Prints nothing if no path was found. */
void path_table_print(const struct critical_path *path, FILE *out);
