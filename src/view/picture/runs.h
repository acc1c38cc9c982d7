/*
 * One page that lists the result directories of poor-perf run, the newest first.
 */
#pragma once

#include <stdio.h>

#include "sys/error.h"

/* Whether path is a directory of runs, rather than one run or one recording. */
bool runs_are_in(const char *path);

/* Links are relative where out is a file, so that it can move together with the runs. */
int runs_write_index(const char *directory, FILE *out, struct error *error);
