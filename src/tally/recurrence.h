/*
 * Whether events come at a steady period, although some turns may be missing, a turn may be a
 * burst of several, and a few events may be strays.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define RECURRENCE_LEAST_TURNS 5

/* The period, or -1. It sorts the times. */
int64_t recurrence_period_ns(int64_t *times_ns, size_t count);
