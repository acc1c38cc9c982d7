/*
 * Counting samples by key, and putting the keys in order. The groups are an ordinary hashmap, which
 * the caller owns.
 */
#pragma once

#include "profile/sample.h"
#include "sys/hashmap.h"

struct totals {
	uint64_t samples;
	uint64_t weight;
};

static inline struct totals totals_of(const struct sample *sample)
{
	return (struct totals){ sample_count(sample), sample->weight };
}

/* Saturates: a wrapped sum would put the largest group last. */
static inline void totals_add(struct totals *totals, struct totals more)
{
	if (__builtin_add_overflow(totals->samples, more.samples, &totals->samples))
		totals->samples = UINT64_MAX;
	if (__builtin_add_overflow(totals->weight, more.weight, &totals->weight))
		totals->weight = UINT64_MAX;
}

static inline struct totals *ranking_totals(const struct hashmap *groups, size_t id)
{
	return hashmap_value(groups, id);
}

/* Adds to the totals of key, and returns its id. groups may start out zeroed. */
static inline uint32_t ranking_add(struct hashmap *groups, struct text key, struct totals more)
{
	uint32_t id;

	groups->value_size = sizeof(struct totals);
	id = hashmap_add(groups, key);
	totals_add(ranking_totals(groups, id), more);
	return id;
}

/* Negative if group a comes before group b, positive if after, and 0 for a tie. */
typedef int ranking_order(const struct hashmap *groups, uint32_t a, uint32_t b);

/* The largest first. These two need groups that ranking_add() made. */
ranking_order ranking_by_samples, ranking_by_weight;

/* As LC_ALL=C sort does. */
ranking_order ranking_by_key;

/*
 * The ids of all the groups, sorted by order, then by tie_order unless it is NULL, then by arrival.
 * The groups may have values of any type. The caller frees the array.
 */
uint32_t *ranking_sort(const struct hashmap *groups, ranking_order *order,
		       ranking_order *tie_order);
