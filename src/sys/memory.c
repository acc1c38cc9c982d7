#include "sys/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* What an array starts with, besides one element. */
#define FIRST_BYTES 127

static void print_message(const char *message)
{
	fprintf(stderr, PACKAGE_NAME ": %s\n", message);
}

static void (*report)(const char *message) = print_message;

void memory_set_reporter(void (*reporter)(const char *message))
{
	report = reporter;
}

void memory_exhausted(void)
{
	report("out of memory; free some, or give less input at a time");
	exit(EXIT_FAILURE);
}

void *memory_alloc(size_t count, size_t size)
{
	void *block = calloc(count ? count : 1, size);

	if (!block)
		memory_exhausted();
	return block;
}

void *memory_share(size_t count, size_t size)
{
	void *block = mmap(NULL, (count ?: 1) * size, PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (block == MAP_FAILED)
		memory_exhausted();
	return block;
}

void *memory_reserve(void *array, size_t *capacity, size_t needed, size_t size)
{
	size_t grown = *capacity ? *capacity * 2 : 1 + FIRST_BYTES / size;

	if (array && needed <= *capacity)
		return array;
	*capacity = grown > needed ? grown : needed;
	array = reallocarray(array, *capacity, size);
	if (!array)
		memory_exhausted();
	return array;
}

char *memory_vformat(const char *format, va_list arguments)
{
	char *string;

	if (vasprintf(&string, format, arguments) < 0)
		memory_exhausted();
	return string;
}

char *memory_format(const char *format, ...)
{
	va_list arguments;
	char *string;

	va_start(arguments, format);
	string = memory_vformat(format, arguments);
	va_end(arguments);
	return string;
}
