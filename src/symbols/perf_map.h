/*
 * A perf map, in which a runtime names the code that it makes: lines of "START SIZE NAME".
 */
#pragma once

#include "sys/buffer.h"

#define PERF_MAP_LIMIT_BYTES ((size_t)256 << 20)

/* Zeroed, it is empty. */
struct perf_map {
	struct buffer text;
	struct map_entry *entries;
	size_t count;
	size_t capacity;
};

/* Once the caller has put the file in text. */
void perf_map_parse(struct perf_map *map);

/* Empty if there is none; or two, since a map does not say when memory was used again. */
struct text perf_map_name(const struct perf_map *map, uint64_t address);

void perf_map_free(struct perf_map *map);
