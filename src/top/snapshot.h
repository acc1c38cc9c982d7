/*
 * The samples of one interval of poor-perf top: by function, and by stack for the callers.
 */
#pragma once

#include "tally/ranking.h"
#include "view/meter.h"

struct function_amounts {
	uint64_t self;
	uint64_t total;
	uint64_t counted_in; /* the number of the last sample, so that recursion counts once */
};

struct top_snapshot {
	struct hashmap functions; /* from "PROCESS\0FUNCTION\0FILE" to struct function_amounts */
	struct hashmap stacks;	  /* folded, to totals whose weight is the meter's amount */
	struct meter meter;
	uint64_t samples;
	int64_t lost_samples;
	int64_t length_ns;
	int64_t wall_ns;
	struct buffer warnings; /* lines */
	struct buffer key;
};

struct top_snapshot *top_snapshot_new(void);

/* For a sink. */
int top_snapshot_add(void *snapshot, const struct sample *sample, struct error *error);

/* Takes NULL too. */
void top_snapshot_free(struct top_snapshot *snapshot);
