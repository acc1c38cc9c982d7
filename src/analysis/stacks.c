#include "analysis/stacks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "profile/bytes.h"
#include "ui/display.h"

#define FLUSH_BYTES ((size_t)64 * 1024)

uint32_t stacks_add_folded(struct stacks *stacks, struct text stack, const struct sample *sample)
{
	uint32_t id;

	stacks->table.value_size = sizeof(struct stack_totals);
	id = hashmap_add(&stacks->table, stack);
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
	return text_compare(hashmap_key(table, *(const uint32_t *)a),
			    hashmap_key(table, *(const uint32_t *)b));
}

uint32_t *stacks_sorted(const struct stacks *stacks)
{
	uint32_t *ids = memory_alloc(stacks->table.count + 1, sizeof(*ids));

	for (uint32_t id = 0; id < stacks->table.count; id++)
		ids[id] = id;
	qsort_r(ids, stacks->table.count, sizeof(*ids), by_bytes, (void *)&stacks->table);
	return ids;
}

ALWAYS_INLINE bytes16 is_not_plain_ascii(bytes16 bytes)
{
	return (bytes < ' ') | (bytes == 0x7f);
}

void stacks_print(const struct stacks *stacks, bool by_samples, FILE *out)
{
	uint32_t *ids = stacks_sorted(stacks);
	struct buffer lines = { 0 };

	for (size_t i = 0; i < stacks->table.count; i++) {
		const struct stack_totals *totals = stacks_totals(stacks, ids[i]);
		struct text stack = hashmap_key(&stacks->table, ids[i]);

		if (bytes_hold(stack, is_not_plain_ascii))
			display_append(&lines, stack);
		else
			buffer_append(&lines, stack);
		buffer_printf(&lines, " %" PRIu64 "\n",
			      by_samples ? totals->samples : totals->weight);
		if (lines.length >= FLUSH_BYTES || i + 1 == stacks->table.count) {
			fwrite(lines.bytes, 1, lines.length, out);
			lines.length = 0;
		}
	}
	buffer_free(&lines);
	free(ids);
}

void stacks_free(struct stacks *stacks)
{
	hashmap_free(&stacks->table);
	buffer_free(&stacks->key);
}
