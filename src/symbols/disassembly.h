/*
 * The instructions in a range of a program's addresses, from objdump. Zeroed, there are none.
 */
#pragma once

#include "sys/buffer.h"

struct instruction {
	uint64_t address;
	struct text text; /* "mov    %rsp,%rbp" */
};

struct disassembly {
	struct buffer output;
	struct instruction *instructions; /* in order */
	size_t count;
	size_t capacity;
};

/* start must be the address of an instruction. objdump is the program to run, or NULL. */
int disassembly_read(struct disassembly *disassembly, const char *objdump, int program_fd,
		     uint64_t start, uint64_t end, struct error *error);
void disassembly_free(struct disassembly *disassembly);
