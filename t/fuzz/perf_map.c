/*
 * A libFuzzer target for the map in which a runtime names its code. No name holds a line end.
 */
#include <stdlib.h>

#include "symbols/perf_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct text rest = { (const char *)data, size };
	struct perf_map map = { 0 };

	buffer_append(&map.text, rest);
	perf_map_parse(&map);
	while (rest.length) {
		struct text line = text_cut(&rest, '\n');
		uint64_t address;

		if (text_to_hex(text_word(&line), &address) &&
		    text_contains(perf_map_name(&map, address + size % 64), "\n"))
			abort();
	}
	perf_map_free(&map);
	return 0;
}
