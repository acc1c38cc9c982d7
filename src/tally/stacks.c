#include "tally/stacks.h"

void stacks_add(struct stacks *stacks, const struct sample *sample)
{
	stacks->key.length = 0;
	fold_sample(&stacks->key, sample, stacks->options);
	ranking_add(&stacks->groups, buffer_text(&stacks->key), totals_of(sample));
}

void stacks_free(struct stacks *stacks)
{
	hashmap_free(&stacks->groups);
	buffer_free(&stacks->key);
}
