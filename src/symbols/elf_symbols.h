/*
 * The functions that a 64-bit ELF file defines and imports. A call may search a whole table, so
 * the caller should keep the answer.
 */
#pragma once

#include "symbols/elf_image.h"

/* Zeroed, the loader does not fill the slot, or chooses the function as it runs. */
struct elf_slot {
	struct text symbol; /* of a function that any file may define */
	uint64_t offset;    /* or else that of one in this file */
};

/* What the loader puts in the slot of the GOT at that address. */
struct elf_slot elf_symbols_slot(const struct elf_image *image, uint64_t address);

/* Where the exported function begins in the file; 0 if there is none, or the loader chooses it. */
uint64_t elf_symbols_export(const struct elf_image *image, struct text name);

struct elf_function {
	struct text name; /* still mangled; empty if there is no such function */
	uint64_t bytes;
};

/* The function that begins at that offset. */
struct elf_function elf_symbols_function(const struct elf_image *image, uint64_t offset);
