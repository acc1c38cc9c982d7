#include "profile/stacks.h"

#include <stdlib.h>

uint32_t stacks_add_folded(struct stacks *stacks, struct text stack, const struct sample *sample)
{
	uint32_t id;

	stacks->table.value_size = sizeof(struct stack_totals);
	id = table_add(&stacks->table, stack);
	stack_totals_add(stacks_totals(stacks, id), sample);
	stack_totals_add(&stacks->all, sample);
	return id;
}

uint32_t stacks_add(struct stacks *stacks, const struct sample *sample)
{
	stacks->key.length = 0;
	fold_sample(&stacks->key, sample, stacks->options);
	return stacks_add_folded(stacks, buffer_text(&stacks->key), sample);
}

static int by_bytes(const void *a, const void *b, void *table)
{
	return text_compare(table_key(table, *(const uint32_t *)a),
			    table_key(table, *(const uint32_t *)b));
}

uint32_t *stacks_sorted(const struct stacks *stacks)
{
	uint32_t *ids = memory_alloc(stacks->table.count + 1, sizeof(*ids));

	for (uint32_t id = 0; id < stacks->table.count; id++)
		ids[id] = id;
	qsort_r(ids, stacks->table.count, sizeof(*ids), by_bytes, (void *)&stacks->table);
	return ids;
}

void stacks_free(struct stacks *stacks)
{
	table_free(&stacks->table);
	buffer_free(&stacks->key);
}
