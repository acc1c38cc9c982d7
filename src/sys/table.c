#include "sys/table.h"

#include <stdlib.h>

#include "sys/memory.h"

#ifdef HAVE_XXHASH
#define XXH_INLINE_ALL
#include <xxhash.h>
#endif

#define BLOCK_BYTES ((size_t)64 * 1024)

struct table_slot {
	uint32_t hash;
	uint32_t id_plus_one;
};

struct table_block {
	struct table_block *next;
	size_t unused;
	char bytes[];
};

static uint32_t hash_of(struct text key)
{
#ifdef HAVE_XXHASH
	return (uint32_t)XXH3_64bits(key.bytes, key.length);
#else
	uint32_t fnv = 2166136261U;

	for (size_t i = 0; i < key.length; i++)
		fnv = (fnv ^ (unsigned char)key.bytes[i]) * 16777619U;
	return fnv ^ fnv >> 15;
#endif
}

/* The slot that holds key, or the empty one where it belongs. */
static struct table_slot *probe(const struct table *table, struct text key, uint32_t hash)
{
	for (size_t i = hash;; i++) {
		struct table_slot *slot = &table->slots[i & (table->slot_count - 1)];

		if (!slot->id_plus_one ||
		    (slot->hash == hash && text_equal(table->keys[slot->id_plus_one - 1], key)))
			return slot;
	}
}

static void double_slots(struct table *table)
{
	size_t count = table->slot_count ? table->slot_count * 2 : 64;
	struct table_slot *slots = memory_alloc(count, sizeof(*slots));

	for (size_t old = 0; old < table->slot_count; old++) {
		size_t i = table->slots[old].hash;

		if (!table->slots[old].id_plus_one)
			continue;
		while (slots[i & (count - 1)].id_plus_one)
			i++;
		slots[i & (count - 1)] = table->slots[old];
	}
	free(table->slots);
	table->slots = slots;
	table->slot_count = count;
}

static struct text keep_key(struct table *table, struct text key)
{
	struct table_block *block = table->blocks;
	size_t needed = key.length + 1;

	if (!block || block->unused < needed) {
		size_t size = needed > BLOCK_BYTES ? needed : BLOCK_BYTES;

		block = malloc(sizeof(*block) + size);
		if (!block)
			memory_exhausted();
		block->next = table->blocks;
		block->unused = size;
		table->blocks = block;
	}
	block->unused -= needed;
	text_copy(key, block->bytes + block->unused, needed);
	return (struct text){ block->bytes + block->unused, key.length };
}

uint32_t table_add(struct table *table, struct text key)
{
	uint32_t hash = hash_of(key);
	struct table_slot *slot;
	size_t id = table->count;

	if (id * 2 >= table->slot_count)
		double_slots(table);
	slot = probe(table, key, hash);
	if (slot->id_plus_one)
		return slot->id_plus_one - 1;

	if (table->value_size) {
		table->values = memory_reserve(table->values, &table->value_capacity, id + 1,
					       table->value_size);
		memset(table_value(table, id), 0, table->value_size);
	}
	*MEMORY_PUSH(table->keys, table->count, table->key_capacity) = keep_key(table, key);
	*slot = (struct table_slot){ hash, (uint32_t)id + 1 };
	return (uint32_t)id;
}

uint32_t table_find(const struct table *table, struct text key)
{
	return table->count ? probe(table, key, hash_of(key))->id_plus_one - 1 : TABLE_ABSENT;
}

void table_free(struct table *table)
{
	while (table->blocks) {
		struct table_block *block = table->blocks;

		table->blocks = block->next;
		free(block);
	}
	free(table->keys);
	free(table->values);
	free(table->slots);
	*table = (struct table){ .value_size = table->value_size };
}
