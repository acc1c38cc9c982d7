/*
 * What a unit test starts with: cmocka, and random values that repeat for a given seed.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include "sys/text.h"

#include <cmocka.h>

#define assert_text_equal(a, b)                                                                    \
	do {                                                                                       \
		assert_int_equal((a).length, (b).length);                                          \
		assert_true(text_equal(a, b));                                                     \
	} while (0)

static unsigned seed = 3;

static inline unsigned random_below(unsigned limit)
{
	return (unsigned)rand_r(&seed) % limit;
}

/* Small and large numbers are equally likely. */
static inline uint64_t random_number(void)
{
	return ((uint64_t)random_below(1U << 31) << 33 | (uint64_t)random_below(1U << 31) << 2 |
		random_below(4)) >>
	       random_below(64);
}

/* A string of mostly such bytes as need escaping. */
static inline void random_string(char *array, size_t size)
{
	/* NOLINTNEXTLINE(misc-misleading-bidirectional) */
	static const char awkward[] = " =;\\x41\n\r\t#:\x1b\xc3\xa9\xe2\x80\xae\xff";
	size_t length = (size_t)rand_r(&seed) % size;

	for (size_t i = 0; i < length; i++)
		array[i] =
			(char)(rand_r(&seed) % 4 ? awkward[rand_r(&seed) % (sizeof(awkward) - 1)] :
						   1 + rand_r(&seed) % 255);
	array[length] = '\0';
}
