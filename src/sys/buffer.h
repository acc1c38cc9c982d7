/*
 * A growable array of bytes. A zeroed buffer is empty.
 */
#pragma once

#include "sys/error.h"
#include "sys/memory.h"
#include "sys/text.h"

#define DECIMAL_DIGITS 20

struct buffer {
	char *bytes;
	size_t length;
	size_t capacity;
};

/* Reserves count more bytes. The caller writes there, then adds to length. */
static inline char *buffer_reserve(struct buffer *buffer, size_t count)
{
	if (buffer->length + count >= buffer->capacity)
		buffer->bytes = memory_reserve(buffer->bytes, &buffer->capacity,
					       buffer->length + count + 1, 1);
	return buffer->bytes + buffer->length;
}

static inline void buffer_append(struct buffer *buffer, struct text text)
{
	if (text.length)
		memcpy(buffer_reserve(buffer, text.length), text.bytes, text.length);
	buffer->length += text.length;
}

static inline void buffer_append_byte(struct buffer *buffer, char byte)
{
	*buffer_reserve(buffer, 1) = byte;
	buffer->length++;
}

static inline void buffer_append_decimal(struct buffer *out, uint64_t number)
{
	char digits[2 * DECIMAL_DIGITS];
	char *first = digits + DECIMAL_DIGITS;

	for (; number >= 100; number /= 100) {
		unsigned pair = (unsigned)(number % 100);

		*--first = (char)('0' + pair % 10);
		*--first = (char)('0' + pair / 10);
	}
	*--first = (char)('0' + number % 10);
	if (number >= 10)
		*--first = (char)('0' + number / 10);

	/* A fixed-size copy takes a few instructions. The length leaves out the excess bytes. */
	memcpy(buffer_reserve(out, DECIMAL_DIGITS), first, DECIMAL_DIGITS);
	out->length += (size_t)(digits + DECIMAL_DIGITS - first);
}

/* The contents, valid until the next append: as they are, or terminated. */
static inline struct text buffer_text(const struct buffer *buffer)
{
	return (struct text){ buffer->bytes, buffer->length };
}

const char *buffer_string(struct buffer *buffer);

void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_free(struct buffer *buffer);
