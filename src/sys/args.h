/*
 * A command line under construction. It owns its strings; zeroed, it is empty.
 */
#pragma once

#include "sys/buffer.h"

struct args {
	char **argv; /* ends with NULL */
	size_t count;
	size_t capacity;
};

#define args_add(args, ...) args_add_all(args, (const char *const[]){ __VA_ARGS__, NULL })

void args_add_all(struct args *args, const char *const *words);
void args_printf(struct args *args, const char *format, ...) PRINTF_LIKE(2);

void args_free(struct args *args);
