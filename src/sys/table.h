/*
 * A hash table that numbers its distinct keys 0, 1, 2... in order of arrival, and keeps a value of
 * fixed size for each. It owns copies of the keys, which never move. Zeroed, it has no values.
 */
#pragma once

#include "sys/text.h"

#define TABLE_ABSENT UINT32_MAX

struct table {
	size_t value_size;
	size_t count;
	struct text *keys;
	char *values;
	size_t key_capacity;
	size_t value_capacity;
	struct table_slot *slots;
	size_t slot_count;
	struct table_block *blocks;
};

#define TABLE_OF(type) ((struct table){ .value_size = sizeof(type) })

/* Any object without padding as a key. */
#define TABLE_KEY(object) BYTES_OF(object)

/* The number of key, which is added with a zeroed value if it is new. */
uint32_t table_add(struct table *table, struct text key);
uint32_t table_find(const struct table *table, struct text key);

/* Keys are followed by a NUL, and not aligned. */
static inline struct text table_key(const struct table *table, size_t id)
{
	return table->keys[id];
}

/* Valid until the next key is added. */
static inline void *table_value(const struct table *table, size_t id)
{
	return table->values + id * table->value_size;
}

static inline void *table_entry(struct table *table, struct text key)
{
	return table_value(table, table_add(table, key));
}

/* Leaves the table empty and usable. */
void table_free(struct table *table);
