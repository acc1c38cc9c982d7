/*
 * What elfutils reads in one program or library, and in its debug file: the function, the source
 * line and the unwinding rule of an address. Without elfutils nothing is known.
 */
#pragma once

#include "symbols/elf_image.h"
#include "sys/buffer.h"

/* How the caller of the code at some address can be found. */
enum unwinding {
	UNWINDING_UNKNOWN,  /* it has no unwind table */
	UNWINDING_POSSIBLE, /* it has one, which on this architecture tells no more */
	UNWINDING_BY_FRAME_POINTER,
	UNWINDING_BY_TABLE_ONLY,
	UNWINDING_ENDS, /* a thread starts there */
};

struct binary;

#ifdef HAVE_ELFUTILS
/* The images may be zeroed, and must outlive the binary. */
struct binary *binary_open(const struct elf_image *program);

/* Once, before the two that follow. */
void binary_read_symbols(struct binary *binary, const struct elf_image *program,
			 const struct elf_image *debug);

/* Each appends its result to out, or nothing if it is unknown. */
void binary_function(struct binary *binary, uint64_t address, struct buffer *out);

/* "FILE:LINE". With whole_path, a relative FILE follows the directory of the compilation. */
void binary_line(struct binary *binary, uint64_t address, bool whole_path, struct buffer *out);

enum unwinding binary_unwinding(struct binary *binary, uint64_t address);

void binary_close(struct binary *binary);
#else
#define binary_open(program) NULL
#define binary_read_symbols(binary, program, debug) ((void)0)
#define binary_function(binary, address, out) ((void)0)
#define binary_line(binary, address, whole_path, out) ((void)0)
#define binary_unwinding(binary, address) UNWINDING_UNKNOWN
#define binary_close(binary) ((void)0)
#endif
