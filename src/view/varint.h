/*
 * Numbers in seven-bit groups, the lowest first, for protocol buffers and for the HTML page.
 */
#pragma once

#include "sys/buffer.h"

#define VARINT_MOST_BYTES 10

static inline void varint_append(struct buffer *out, uint64_t value)
{
	char *start = buffer_reserve(out, VARINT_MOST_BYTES), *end = start;

	for (; value >= 0x80; value >>= 7)
		*end++ = (char)(value | 0x80);
	*end++ = (char)value;
	out->length += (size_t)(end - start);
}
