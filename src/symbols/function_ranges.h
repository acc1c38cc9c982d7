/*
 * Where each function of a file begins and ends. Stripping leaves this in .eh_frame.
 */
#pragma once

#include "symbols/elf_image.h"

/* Zeroed, it is empty. */
struct function_ranges {
	struct code_range *ranges; /* by offset */
	size_t count;
	size_t capacity;
};

/* Replaces them with those of the file. */
void function_ranges_read(struct function_ranges *functions, const struct elf_image *image);

void function_ranges_add(struct function_ranges *functions, struct code_range range);

/* The one that holds the offset; or NULL. */
const struct code_range *function_ranges_find(const struct function_ranges *functions,
					      uint64_t offset);
