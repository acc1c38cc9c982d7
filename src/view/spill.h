/*
 * Counting by key in bounded memory. When a map of groups grows large, they are sorted into a
 * temporary file and the map is emptied. In the end the files and the map are merged.
 *
 * The map is the caller's, and each of its values starts with a struct totals.
 */
#pragma once

#include <stdio.h>

#include "tally/ranking.h"

#define SPILL_BYTES ((size_t)40 << 20)

/* Zeroed, it has no files, and orders keys as LC_ALL=C sort does. */
struct spill {
	int (*order)(struct text a, struct text b); /* 0 only for the same key */
	size_t most_bytes;			    /* of the map; 0 for SPILL_BYTES */
	FILE **files;
	size_t count;
	size_t capacity;
};

/* Returns 0 to go on, 1 to stop, or -1. The key is valid during the call. */
typedef int spill_visitor(void *context, struct text key, struct totals totals,
			  struct error *error);

static inline bool spill_is_due(const struct spill *spill, const struct hashmap *groups)
{
	return hashmap_bytes(groups) > (spill->most_bytes ?: SPILL_BYTES);
}

int spill_if_due(struct spill *spill, struct hashmap *groups, struct error *error);

/* Adds to the totals of key, and spills if that is due. */
int spill_add(struct spill *spill, struct hashmap *groups, struct text key, struct totals more,
	      struct error *error);

/* Visits each key once, in order, with the sum of its totals. It may be done again. */
int spill_visit(const struct spill *spill, const struct hashmap *groups, spill_visitor *visit,
		void *context, struct error *error);

void spill_free(struct spill *spill);
