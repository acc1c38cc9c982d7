#include "symbols/function_ranges.h"

#include <stdlib.h>

#include "sys/memory.h"
#include "sys/sorted.h"

#define WORD_BYTES sizeof(uint32_t)

/* An entry of .eh_frame, in the encoding of all usual code models. */
enum { ENTRY_LENGTH, ENTRY_COMMON, ENTRY_START, ENTRY_BYTES, ENTRY_WORDS };

/* An entry in another encoding leads outside the code, and is left out. */
void function_ranges_read(struct function_ranges *functions, const struct elf_image *image)
{
	const struct elf_section section = elf_image_eh_frame(image);
	const struct code_range code = elf_image_code(image);
	uint64_t words[ENTRY_WORDS], code_address, first, last;

	functions->count = 0;
	if (!elf_image_address(image, (uint64_t)code.offset, &code_address))
		return;
	for (uint64_t at = 0; at < section.bytes.length; at += WORD_BYTES + words[ENTRY_LENGTH]) {
		uint64_t start = section.address + at + ENTRY_START * WORD_BYTES;

		for (size_t i = 0; i < ENTRY_WORDS; i++)
			words[i] = elf_image_number(image, section.bytes, at + i * WORD_BYTES,
						    WORD_BYTES);
		if (!words[ENTRY_LENGTH])
			break;
		start += (uint64_t)(int32_t)words[ENTRY_START];
		if (!words[ENTRY_COMMON] || !words[ENTRY_BYTES])
			continue;

		/* Nearly every file has one segment of code, and looking for others is slow. */
		first = start - code_address + (uint64_t)code.offset;
		if ((start >= code_address &&
		     start - code_address + words[ENTRY_BYTES] <= (uint64_t)code.bytes) ||
		    (elf_image_offset(image, start, &first) &&
		     elf_image_offset(image, start + words[ENTRY_BYTES] - 1, &last)))
			*MEMORY_PUSH(functions->ranges, functions->count, functions->capacity) =
				(struct code_range){ (int64_t)first, (int64_t)words[ENTRY_BYTES] };
	}
	if (functions->count)
		qsort(functions->ranges, functions->count, sizeof(struct code_range), sorted_order);
}

static size_t count_up_to(const struct function_ranges *functions, uint64_t offset)
{
	return sorted_count_up_to(functions->ranges, functions->count, sizeof(struct code_range),
				  offset);
}

void function_ranges_add(struct function_ranges *functions, struct code_range range)
{
	size_t at = count_up_to(functions, (uint64_t)range.offset);

	if (range.offset <= 0 || range.bytes <= 0 ||
	    function_ranges_find(functions, (uint64_t)range.offset))
		return;
	MEMORY_PUSH(functions->ranges, functions->count, functions->capacity);
	memmove(&functions->ranges[at + 1], &functions->ranges[at],
		(functions->count - 1 - at) * sizeof(range));
	functions->ranges[at] = range;
}

const struct code_range *function_ranges_find(const struct function_ranges *functions,
					      uint64_t offset)
{
	size_t count = count_up_to(functions, offset);
	const struct code_range *range = count ? &functions->ranges[count - 1] : NULL;

	return range && offset - (uint64_t)range->offset < (uint64_t)range->bytes ? range : NULL;
}
