/*
 * The running kernel's functions, by name and by the address at which each starts.
 */
#pragma once

#include "sys/hashmap.h"

#define KPTR_RESTRICT "/proc/sys/kernel/kptr_restrict"

struct kernel_function {
	const char *name;
	uint64_t start; /* 0 if there is none, or we may not see addresses */
	uint64_t end;
};

/* False if the kernel shows us every address as 0, or has no kallsyms. */
bool kallsyms_has_addresses(void);

/* The caller sets the names. */
void kallsyms_find(struct kernel_function *functions, size_t count);

/* names maps addresses to NULL. Each that starts a function gets its name, on the heap. */
void kallsyms_name_all(struct hashmap *names);
