/*
 * A hash map that numbers its distinct keys 0, 1, 2... in order of arrival, and keeps a value of
 * fixed size for each. It owns copies of the keys, which never move. Zeroed, it is an empty set.
 */
#pragma once

#include "sys/text.h"

#define HASHMAP_ABSENT UINT32_MAX

struct hashmap {
	size_t value_size;
	size_t count;
	struct text *keys;
	char *values;
	size_t key_capacity;
	size_t value_capacity;
	struct hashmap_slot *slots;
	size_t slot_count;
	struct hashmap_block *blocks;
	size_t block_bytes;
};

#define HASHMAP_OF(type) ((struct hashmap){ .value_size = sizeof(type) })

/* Any object without padding as a key. */
#define HASHMAP_KEY(object) BYTES_OF(object)

/* The id of key, which is added with a zeroed value if it is new. */
uint32_t hashmap_add(struct hashmap *map, struct text key);
uint32_t hashmap_find(const struct hashmap *map, struct text key);

#define HASHMAP_PREFETCH_KEYS 64

/* Has the CPU fetch what finding these keys will read, side by side and not one after another. */
void hashmap_prefetch(const struct hashmap *map, const struct text *keys, size_t count);

/* Keys are followed by a NUL, and not aligned. */
static inline struct text hashmap_key(const struct hashmap *map, size_t id)
{
	return map->keys[id];
}

/* Valid until the next key is added. */
static inline void *hashmap_value(const struct hashmap *map, size_t id)
{
	return map->values + id * map->value_size;
}

static inline void *hashmap_entry(struct hashmap *map, struct text key)
{
	return hashmap_value(map, hashmap_add(map, key));
}

/* Adds every entry of from, whose values must own nothing, to an empty map. */
void hashmap_copy(struct hashmap *map, const struct hashmap *from);

/* The memory that it has touched. */
size_t hashmap_bytes(const struct hashmap *map);

/* Leaves the map empty and usable. */
void hashmap_free(struct hashmap *map);
