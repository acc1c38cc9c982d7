/*
 * The output of `perf stat -x` in a file or a pipe, packed in any way that profiles may be.
 */
#pragma once

#include "stat/series.h"

/* Feeds the whole file, or standard input for "-", and ends the series. */
int saved_read(struct series *series, const char *path, struct error *error);
