/*
 * The running kernel's functions, by name and by the address at which each starts. It is read at
 * the first question. Zeroed, it is ready; its owner frees it with buffer_free().
 */
#pragma once

#include "sys/buffer.h"

/* Empty, or 0, if there is none or we may not see addresses. */
struct text kallsyms_name(struct buffer *kallsyms, uint64_t address);
uint64_t kallsyms_address(struct buffer *kallsyms, const char *name);
