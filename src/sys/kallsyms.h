/*
 * The running kernel's functions, by name and by the address at which each starts.
 */
#pragma once

#include "sys/buffer.h"
#include "sys/hashmap.h"

/*
 * 0 if there is none, or we may not see addresses. kallsyms is zeroed at first, keeps the file for
 * later calls, and is freed by the caller.
 */
uint64_t kallsyms_address(struct buffer *kallsyms, const char *name);

/* names maps addresses to NULL. Each that starts a function gets its name, on the heap. */
void kallsyms_name_all(struct hashmap *names);
