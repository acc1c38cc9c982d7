/*
 * A snapshot of poor-perf top as text, the same on the screen and in a pipe.
 */
#pragma once

#include <stdio.h>

#include "top/plan.h"
#include "top/snapshot.h"

extern const char *const top_order_names[ORDER_COUNT];

/* The ids of the functions that pass the filter, in order. The caller frees them. */
uint32_t *snapshot_text_choose(const struct top_snapshot *snapshot, const struct top_choice *choice,
			       size_t *count);

struct text snapshot_text_function(const struct top_snapshot *snapshot, uint32_t id);

/* One line: when, how long, and how many samples. */
void snapshot_text_print_heading(const struct top_snapshot *snapshot, const char *event, FILE *out);

/* The table of at most limit functions, or the chosen one's callers. fits_in is as in a table. */
void snapshot_text_print(const struct top_snapshot *snapshot, const struct top_choice *choice,
			 size_t limit, size_t fits_in, FILE *out);
