/*
 * Reads the call instructions in a file of x86-64 or arm64 code. Places are offsets in the file.
 */
#pragma once

#include "symbols/elf_image.h"

enum call_kind {
	CALL_UNKNOWN,  /* another architecture, or no file */
	CALL_NONE,     /* no call returns to that place */
	CALL_INDIRECT, /* through a pointer, or by the kernel to a signal's handler */
	CALL_DIRECT,
	CALL_BY_SLOT, /* through a pointer at a fixed address, as in the PLT and the GOT */
};

struct call {
	enum call_kind kind;
	uint64_t target; /* the offset of the function, or the address of the slot */
};

/* The call that returns to that offset. On x86-64, other bytes can look like one. */
struct call call_before(const struct elf_image *image, uint64_t offset);
