/*
 * What a run prints on standard error at its end: the times, the top functions and the top waits.
 */
#pragma once

#include <stdio.h>

#include "profile/sample.h"
#include "profile/thread.h"
#include "run/plan.h"
#include "sys/hashmap.h"

struct summary {
	struct hashmap functions, waits; /* to struct totals; the weight is in nanoseconds */
	struct buffer key, label;

	struct run_totals totals;
	int64_t first_ns, last_ns;
};

void summary_init(struct summary *summary);

/* row must be a sample of the wall clock. */
void summary_add_row(struct summary *summary, const struct sample *row);
void summary_add_thread(struct summary *summary, const struct thread *thread);

void summary_print(const struct summary *summary, FILE *out);
void summary_free(struct summary *summary);
