/*
 * The functions that a 64-bit ELF file defines and imports. Each call searches a whole table, so
 * the caller should keep the answer.
 */
#pragma once

#include "symbols/elf_image.h"

/* The symbol whose address the loader puts in the slot at that address; empty if there is none. */
struct text elf_symbols_import(const struct elf_image *image, uint64_t slot);

/* Where the exported function begins in the file; 0 if there is none, or the loader chooses it. */
uint64_t elf_symbols_export(const struct elf_image *image, struct text name);

/* The symbol of the function that begins at that offset, still mangled; empty if there is none. */
struct text elf_symbols_name(const struct elf_image *image, uint64_t offset);
