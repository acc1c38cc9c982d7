/*
 * Makes an ordinary perf.data of excerpts, whose events and features come as records.
 */
#pragma once

#include <stdio.h>

#include "perf/data/excerpt.h"

/*
 * The excerpts follow one another in time, and are of perfs with the same events. stream must be
 * empty and able to seek; the caller checks it for errors.
 */
void unpipe_write(const struct excerpt *excerpts, size_t count, FILE *stream);
