/*
 * Samples packed so that an HTML page can hold a million: a call tree, and columns of numbers,
 * which share/page/profile.js unpacks. Zeroed, it is empty.
 */
#pragma once

#include "tally/calltree.h"
#include "view/meter.h"

struct columns {
	struct calltree tree;
	struct hashmap strings;
	struct hashmap contexts;
	struct column_row *rows;
	size_t row_count;
	size_t row_capacity;
	struct buffer timelines; /* packed already; they follow the rows */
};

void columns_add(struct columns *columns, const struct sample *sample, uint64_t amount,
		 const struct meter *meter);

/* Appends them in base64. Returns whether they are deflated too, which needs zlib. */
bool columns_pack(struct columns *columns, struct buffer *out);

void columns_pack_strings(const struct hashmap *strings, struct buffer *out);

void columns_free(struct columns *columns);
