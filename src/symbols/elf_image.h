/*
 * An ELF file of any class and byte order, mapped for reading: as much of it as is needed to tell
 * which build it is. Every build of poor-perf must do that, so this does without libelf.
 */
#pragma once

#include "symbols/build_id.h"

/* Zeroed, there is none. */
struct elf_image {
	struct text bytes;
	bool wide;
	bool swapped;
};

/* Of a file. */
struct code_range {
	int64_t offset;
	int64_t bytes;
};

struct elf_section {
	struct text bytes; /* empty if there is none */
	uint64_t address;
};

/* False if the file is not ELF. The image outlives the descriptor. */
bool elf_image_map(struct elf_image *image, int fd);
void elf_image_unmap(struct elf_image *image);

/* An unsigned number of 1 to 8 bytes; 0 if it does not lie within them. */
uint64_t elf_image_number(const struct elf_image *image, struct text bytes, uint64_t offset,
			  size_t size);

struct elf_section elf_image_section(const struct elf_image *image, const char *name);

/* Even of a file that has no sections. */
struct elf_section elf_image_eh_frame(const struct elf_image *image);

/* Empty if it has none. */
struct build_id elf_image_gnu_id(const struct elf_image *image);

/* That, or else its checksum. */
struct build_id elf_image_id(const struct elf_image *image);

/* Whether it is that build; or, if that was stripped, the file from which it was. */
bool elf_image_is(const struct elf_image *image, const struct build_id *id);

/* Its first segment of code. */
struct code_range elf_image_code(const struct elf_image *image);

/* Between offsets in the file and the addresses of symbols. False outside its code. */
bool elf_image_address(const struct elf_image *image, uint64_t offset, uint64_t *address);
bool elf_image_offset(const struct elf_image *image, uint64_t address, uint64_t *offset);

/* For a debug file, whose own offsets mean nothing. code is where the program had its code. */
bool elf_image_debug_address(const struct elf_image *image, struct code_range code, uint64_t offset,
			     uint64_t *address);

/* Whether the function holds for each of its tables of symbols' names. */
bool elf_image_all_names(const struct elf_image *image, bool (*holds)(struct text names));
