#include "tally/ranking.h"

#include <stdlib.h>

#include "sys/memory.h"

struct sort {
	const struct hashmap *groups;
	ranking_order *order;
	ranking_order *tie_order;
};

static int largest_first(uint64_t a, uint64_t b)
{
	return (a < b) - (a > b);
}

int ranking_by_samples(const struct hashmap *groups, uint32_t a, uint32_t b)
{
	return largest_first(ranking_totals(groups, a)->samples,
			     ranking_totals(groups, b)->samples);
}

int ranking_by_weight(const struct hashmap *groups, uint32_t a, uint32_t b)
{
	return largest_first(ranking_totals(groups, a)->weight, ranking_totals(groups, b)->weight);
}

int ranking_by_key(const struct hashmap *groups, uint32_t a, uint32_t b)
{
	return text_compare(hashmap_key(groups, a), hashmap_key(groups, b));
}

/* qsort() need not be stable, so the last tie is broken here, and every libc gives one order. */
static int compare(const void *left, const void *right, void *context)
{
	const struct sort *sort = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	int result = sort->order(sort->groups, a, b);

	if (!result && sort->tie_order)
		result = sort->tie_order(sort->groups, a, b);
	return result ?: (a > b) - (a < b);
}

/* Keys never tie. Folded stacks can be millions, so their sort is spared the indirect call. */
static int compare_keys(const void *left, const void *right, void *context)
{
	const struct sort *sort = context;

	return ranking_by_key(sort->groups, *(const uint32_t *)left, *(const uint32_t *)right);
}

uint32_t *ranking_sort(const struct hashmap *groups, ranking_order *order, ranking_order *tie_order)
{
	struct sort sort = { groups, order, tie_order };
	uint32_t *ids = memory_alloc(groups->count, sizeof(*ids));

	for (uint32_t id = 0; id < groups->count; id++)
		ids[id] = id;
	qsort_r(ids, groups->count, sizeof(*ids), order == ranking_by_key ? compare_keys : compare,
		&sort);
	return ids;
}
