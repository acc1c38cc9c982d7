/*
 * Arrays of structs that are sorted by their first member, a 64-bit address, offset or time.
 */
#pragma once

#include "sys/text.h"

static inline uint64_t sorted_key(const void *element)
{
	uint64_t key;

	memcpy(&key, element, sizeof(key));
	return key;
}

/* For qsort(). */
static inline int sorted_order(const void *a, const void *b)
{
	return (sorted_key(a) > sorted_key(b)) - (sorted_key(a) < sorted_key(b));
}

/* How many of them begin at or before the key. */
static inline size_t sorted_count_up_to(const void *array, size_t count, size_t size, uint64_t key)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (sorted_key((const char *)array + middle * size) <= key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
