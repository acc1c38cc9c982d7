/*
 * One page that lists the result directories of poor-perf run, the newest first.
 */
#pragma once

#include <stdio.h>

#include "sys/error.h"

/* Hidden, so that a listing of the directory has only the runs. */
#define RUNS_INDEX ".index.html"

/* Whether path is a directory of runs, rather than one run, recording or capture. */
bool runs_are_in(const char *path);

/* Links are relative where out is a file, so that it can move together with the runs. */
int runs_write_index(const char *directory, FILE *out, struct error *error);

/* Replaces RUNS_INDEX in the directory. */
int runs_update_index(const char *directory, struct error *error);
