/*
 * The distinct folded stacks of some samples, each with its totals. Zeroed, it is empty.
 */
#pragma once

#include <stdio.h>

#include "profile/fold.h"
#include "sys/hashmap.h"

struct stack_totals {
	uint64_t samples;
	uint64_t weight;
};

struct stacks {
	unsigned options; /* FOLD_...; with FOLD_MARK_KERNEL, fold_next() tells each frame's kind */
	struct hashmap table; /* from "process;root;...;leaf" to struct stack_totals */
	struct stack_totals all;
	struct buffer key;
};

/* Returns the stack's number in the table. */
uint32_t stacks_add(struct stacks *stacks, const struct sample *sample);

/* The same for a stack that the caller folded, and perhaps added to. */
uint32_t stacks_add_folded(struct stacks *stacks, struct text stack, const struct sample *sample);

static inline struct stack_totals *stacks_totals(const struct stacks *stacks, size_t id)
{
	return hashmap_value(&stacks->table, id);
}

/* Totals stop at the largest number instead of wrapping. */
static inline void stack_totals_merge(struct stack_totals *totals, struct stack_totals more)
{
	if (__builtin_add_overflow(totals->samples, more.samples, &totals->samples))
		totals->samples = UINT64_MAX;
	if (__builtin_add_overflow(totals->weight, more.weight, &totals->weight))
		totals->weight = UINT64_MAX;
}

static inline void stack_totals_add(struct stack_totals *totals, const struct sample *sample)
{
	stack_totals_merge(totals, (struct stack_totals){ sample_count(sample), sample->weight });
}

/* The numbers of all the stacks, in the order of their bytes. The caller frees the array. */
uint32_t *stacks_sorted(const struct stacks *stacks);

/* A line for each, in that order and safe to show: the stack, and its weight or its samples. */
void stacks_print(const struct stacks *stacks, bool by_samples, FILE *out);

void stacks_free(struct stacks *stacks);
