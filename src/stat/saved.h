/*
 * Reads the output of `perf stat -x` from a file or a pipe, compressed or encoded like a profile.
 */
#pragma once

#include "stat/series.h"

/* Feeds the whole file, or standard input for "-", and ends the series. */
int saved_read(struct series *series, const char *path, struct error *error);
