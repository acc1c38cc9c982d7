#include "symbols/perf_map.h"

#include <stdlib.h>
#include <sys/param.h>

#include "sys/sorted.h"

struct map_entry {
	uint64_t start;
	uint64_t end;
	uint64_t max_end; /* the highest end among this one and those before it */
	struct text name;
};

static bool cut_hex(struct text *line, uint64_t *value)
{
	struct text word = text_word(line);

	text_skip(&word, "0x");
	return text_to_hex(word, value);
}

/* The last line may be half written. */
void perf_map_parse(struct perf_map *map)
{
	uint64_t start, size, max_end = 0;

	for (struct text rest = buffer_text(&map->text); text_contains(rest, "\n");) {
		struct text line = text_cut(&rest, '\n');

		if (cut_hex(&line, &start) && cut_hex(&line, &size) && start + size > start)
			*MEMORY_PUSH(map->entries, map->count, map->capacity) =
				(struct map_entry){ start, start + size, 0, text_trim(line) };
	}
	if (map->count)
		qsort(map->entries, map->count, sizeof(*map->entries), sorted_order);
	for (size_t i = 0; i < map->count; i++)
		map->entries[i].max_end = max_end = MAX(max_end, map->entries[i].end);
}

struct text perf_map_name(const struct perf_map *map, uint64_t address)
{
	size_t low = sorted_count_up_to(map->entries, map->count, sizeof(*map->entries), address);
	struct text name = TEXT("");

	while (low-- && map->entries[low].max_end > address) {
		if (map->entries[low].end <= address)
			continue;
		if (name.length && !text_equal(name, map->entries[low].name))
			return TEXT("");
		name = map->entries[low].name;
	}
	return name;
}

void perf_map_free(struct perf_map *map)
{
	buffer_free(&map->text);
	free(map->entries);
	*map = (struct perf_map){ 0 };
}
