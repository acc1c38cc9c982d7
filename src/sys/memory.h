/*
 * Allocation for code that cannot go on without it: these end the process with a message instead
 * of returning NULL. The supervisor, which must go on, allocates only while it starts.
 */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* As calloc(). */
void *memory_alloc(size_t count, size_t size) __attribute__((returns_nonnull));

/* Zeroed, and shared with the processes that are forked from now on. It lasts until exit. */
void *memory_share(size_t count, size_t size) __attribute__((returns_nonnull));

/* Grows array, by doubling, until it holds needed elements. New elements are not initialised. */
void *memory_reserve(void *array, size_t *capacity, size_t needed, size_t size)
	__attribute__((returns_nonnull));

/* Appends a zeroed element to a growing array, and gives its address. */
#define MEMORY_PUSH(array, count, capacity)                                                        \
	((array) = memory_reserve(array, &(capacity), (count) + 1, sizeof(*(array))),              \
	 (__typeof__(array))__builtin_memset(&(array)[(count)++], 0, sizeof(*(array))))

/* As asprintf() and vasprintf(). */
char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *memory_vformat(const char *format, va_list arguments)
	__attribute__((format(printf, 1, 0), returns_nonnull));

_Noreturn void memory_exhausted(void);

/* Gives the message of memory_exhausted() to reporter, instead of printing it. */
void memory_set_reporter(void (*reporter)(const char *message));
