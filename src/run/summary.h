/*
 * What a run prints on standard error at its end: the times, the top functions and the top waits.
 * It sees every stack, so it also counts those that are cut off or broken.
 */
#pragma once

#include <stdio.h>

#include "profile/sample.h"
#include "profile/thread.h"
#include "run/plan.h"
#include "sys/hashmap.h"

struct summary {
	enum call_graph call_graph;
	size_t stack_limit;
	struct hashmap functions, waits; /* to struct totals; the weight is in nanoseconds */
	struct buffer key;

	struct run_totals totals;
	int64_t first_ns, last_ns;

	int64_t stacks, cut_stacks;
	int64_t user_samples, broken_samples;
};

void summary_init(struct summary *summary, enum call_graph call_graph);

/* row must be a sample of the wall clock. */
void summary_add_row(struct summary *summary, const struct sample *row);
void summary_add_thread(struct summary *summary, const struct thread *thread);

/* Appends a line for each thing that is wrong with the stacks, with what to do about it. */
void summary_warn_of_stacks(const struct summary *summary, struct buffer *warnings);

void summary_print(const struct summary *summary, FILE *out);
void summary_free(struct summary *summary);
