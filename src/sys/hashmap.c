#include "sys/hashmap.h"

#include <stdlib.h>
#include <sys/param.h>

#include "sys/memory.h"

#ifdef HAVE_XXHASH
#define XXH_INLINE_ALL
#include <xxhash.h>
#endif

/* Blocks of keys grow, since most maps stay small, and there can be very many. */
#define LEAST_BLOCK_BYTES ((size_t)128)
#define MOST_BLOCK_BYTES ((size_t)64 * 1024)

struct hashmap_slot {
	uint32_t hash;
	uint32_t id_plus_one;
};

struct hashmap_block {
	struct hashmap_block *next;
	size_t unused;
	char bytes[];
};

static uint32_t hash_of_bytes(struct text key)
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

/* Most keys are ids of threads. No two of those have the same hash. */
static inline uint32_t hash_of(struct text key)
{
	uint32_t number;

	if (key.length != sizeof(number))
		return hash_of_bytes(key);
	memcpy(&number, key.bytes, sizeof(number));
	number = (number ^ number >> 16) * 0x9e3779b1U;
	return number ^ number >> 15;
}

/* For keys that have the same hash. */
static inline bool are_equal(struct text a, struct text b)
{
	return a.length == b.length && (a.length == sizeof(uint32_t) || text_equal(a, b));
}

/* The slot that holds key, or the empty one where it belongs. */
static inline struct hashmap_slot *probe(const struct hashmap *map, struct text key, uint32_t hash)
{
	for (size_t i = hash;; i++) {
		struct hashmap_slot *slot = &map->slots[i & (map->slot_count - 1)];

		if (!slot->id_plus_one ||
		    (slot->hash == hash && are_equal(map->keys[slot->id_plus_one - 1], key)))
			return slot;
	}
}

static void double_slots(struct hashmap *map)
{
	size_t count = map->slot_count ? map->slot_count * 2 : 8;
	struct hashmap_slot *slots = memory_alloc(count, sizeof(*slots));

	for (size_t old = 0; old < map->slot_count; old++) {
		size_t i = map->slots[old].hash;

		if (!map->slots[old].id_plus_one)
			continue;
		while (slots[i & (count - 1)].id_plus_one)
			i++;
		slots[i & (count - 1)] = map->slots[old];
	}
	free(map->slots);
	map->slots = slots;
	map->slot_count = count;
}

static struct text copy_key(struct hashmap *map, struct text key)
{
	struct hashmap_block *block = map->blocks;
	size_t needed = key.length + 1;

	if (!block || block->unused < needed) {
		size_t size =
			MAX(needed, MIN(LEAST_BLOCK_BYTES + map->block_bytes, MOST_BLOCK_BYTES));

		block = malloc(sizeof(*block) + size);
		if (!block)
			memory_exhausted();
		block->next = map->blocks;
		block->unused = size;
		map->blocks = block;
		map->block_bytes += size;
	}
	block->unused -= needed;
	text_copy(key, block->bytes + block->unused, needed);
	return (struct text){ block->bytes + block->unused, key.length };
}

uint32_t hashmap_add(struct hashmap *map, struct text key)
{
	uint32_t hash = hash_of(key);
	struct hashmap_slot *slot;
	size_t id = map->count;

	if (id * 2 >= map->slot_count)
		double_slots(map);
	slot = probe(map, key, hash);
	if (slot->id_plus_one)
		return slot->id_plus_one - 1;

	if (map->value_size) {
		map->values =
			memory_reserve(map->values, &map->value_capacity, id + 1, map->value_size);
		memset(hashmap_value(map, id), 0, map->value_size);
	}
	*MEMORY_PUSH(map->keys, map->count, map->key_capacity) = copy_key(map, key);
	*slot = (struct hashmap_slot){ hash, (uint32_t)id + 1 };
	return (uint32_t)id;
}

uint32_t hashmap_find(const struct hashmap *map, struct text key)
{
	return map->count ? probe(map, key, hash_of(key))->id_plus_one - 1 : HASHMAP_ABSENT;
}

/* Each pass reads what the one before has fetched. */
void hashmap_prefetch(const struct hashmap *map, const struct text *keys, size_t count)
{
	const size_t mask = map->slot_count - 1;
	uint32_t found[HASHMAP_PREFETCH_KEYS];

	for (size_t i = 0; i < count; i++) {
		found[i] = hash_of(keys[i]);
		__builtin_prefetch(&map->slots[found[i] & mask]);
	}
	for (size_t i = 0; i < count; i++) {
		size_t at = found[i];

		while (map->slots[at & mask].id_plus_one && map->slots[at & mask].hash != found[i])
			at++;
		found[i] = MAX(map->slots[at & mask].id_plus_one, 1) - 1;
		__builtin_prefetch(&map->keys[found[i]]);
		__builtin_prefetch(hashmap_value(map, found[i]));
		__builtin_prefetch((char *)hashmap_value(map, found[i] + 1) - 1);
	}
	for (size_t i = 0; i < count; i++) {
		const struct text key = map->keys[found[i]];

		__builtin_prefetch(key.bytes);
		__builtin_prefetch(key.bytes + key.length / 2);
		__builtin_prefetch(text_end(key));
	}
}

void hashmap_copy(struct hashmap *map, const struct hashmap *from)
{
	map->value_size = from->value_size;
	for (size_t id = 0; id < from->count; id++) {
		uint32_t copy = hashmap_add(map, hashmap_key(from, id));

		if (from->value_size)
			memcpy(hashmap_value(map, copy), hashmap_value(from, id), from->value_size);
	}
}

size_t hashmap_bytes(const struct hashmap *map)
{
	return map->block_bytes + map->count * (sizeof(*map->keys) + map->value_size) +
	       map->slot_count * sizeof(*map->slots);
}

void hashmap_free(struct hashmap *map)
{
	while (map->blocks) {
		struct hashmap_block *block = map->blocks;

		map->blocks = block->next;
		free(block);
	}
	free(map->keys);
	free(map->values);
	free(map->slots);
	*map = (struct hashmap){ .value_size = map->value_size };
}
