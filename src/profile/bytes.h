/*
 * SIMD scanning and number parsing, for the few loops that see every byte of the input. These are
 * the compiler's generic vectors: SSE2 or NEON where there is one, and plain code elsewhere.
 */
#pragma once

#include <endian.h>

#include "sys/text.h"

/* Signed, so that a comparison gives the same type: bytes from 0x80 on are negative. */
typedef signed char bytes16 __attribute__((vector_size(16)));
typedef uint64_t halves16 __attribute__((vector_size(16)));

#ifdef __OPTIMIZE_SIZE__
#define ALWAYS_INLINE static inline
#else
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#endif

ALWAYS_INLINE bytes16 bytes_load(const char *bytes)
{
	bytes16 vector;

	memcpy(&vector, bytes, sizeof(vector));
	return vector;
}

ALWAYS_INLINE bool bytes_any(bytes16 matches)
{
	return ((halves16)matches)[0] | ((halves16)matches)[1];
}

/* Every byte of a text of 1 to 15 bytes, in no order and some of them twice. */
ALWAYS_INLINE bytes16 bytes_load_short(const char *bytes, size_t length)
{
	uint64_t first, last;
	uint32_t head, tail;

	if (length >= sizeof(first)) {
		memcpy(&first, bytes, sizeof(first));
		memcpy(&last, bytes + length - sizeof(last), sizeof(last));
		return (bytes16)(halves16){ first, last };
	}
	if (length >= sizeof(head)) {
		memcpy(&head, bytes, sizeof(head));
		memcpy(&tail, bytes + length - sizeof(tail), sizeof(tail));
	} else {
		head = tail = (uint8_t)bytes[0] * 0x01010000U |
			      (uint8_t)bytes[length / 2] * 0x100U | (uint8_t)bytes[length - 1];
	}
	first = (uint64_t)head << 32 | tail;
	return (bytes16)(halves16){ first, first };
}

/* Whether match() is true for any byte of text. */
ALWAYS_INLINE bool bytes_hold(struct text text, bytes16 (*match)(bytes16))
{
	bytes16 found;

	if (text.length < sizeof(found))
		return text.length && bytes_any(match(bytes_load_short(text.bytes, text.length)));
	found = match(bytes_load(text.bytes + text.length - sizeof(found)));
	for (size_t at = 0; at + sizeof(found) < text.length; at += sizeof(found))
		found |= match(bytes_load(text.bytes + at));
	return bytes_any(found);
}

/* As !memcmp(), without the call, which is most of the cost for a path. */
ALWAYS_INLINE bool bytes_equal(const char *a, const char *b, size_t length)
{
	bytes16 differs;

	if (length < sizeof(differs))
		return !memcmp(a, b, length);
	differs =
		bytes_load(a + length - sizeof(differs)) ^ bytes_load(b + length - sizeof(differs));
	for (size_t at = 0; at + sizeof(differs) < length; at += sizeof(differs))
		differs |= bytes_load(a + at) ^ bytes_load(b + at);
	return !bytes_any(differs);
}

/* The value of eight hex digits in the order they are written; a space is 0. */
ALWAYS_INLINE uint64_t bytes_hex8(uint64_t digits)
{
	uint64_t value = be64toh(digits);

	value = (value & 0x0f0f0f0f0f0f0f0f) + 9 * (value >> 6 & 0x0101010101010101);
	value = (value | value >> 4) & 0x00ff00ff00ff00ff;
	value = (value | value >> 8) & 0x0000ffff0000ffff;
	return (value | value >> 16) & 0xffffffff;
}

/* Reads the sixteen bytes that printf("%16lx") makes. */
ALWAYS_INLINE bool bytes_to_padded_hex(const char *bytes, uint64_t *value)
{
	bytes16 field = bytes_load(bytes);
	bytes16 digits = ((field >= '0') & (field <= '9')) | ((field >= 'a') & (field <= 'f'));

	/* The second test is for a blank after a digit. It looks at the byte before the field. */
	if (bytes_any((~digits & (field != ' ')) | (~digits & (bytes_load(bytes - 1) > ' '))) ||
	    bytes[sizeof(field) - 1] == ' ')
		return false;
	*value = bytes_hex8(((halves16)field)[0]) << 32 | bytes_hex8(((halves16)field)[1]);
	return true;
}

/* Reads up to 19 decimal digits, which cannot overflow. Returns where it stopped. */
ALWAYS_INLINE const char *bytes_read_decimal(const char *at, const char *end, uint64_t *value)
{
	static const uint32_t powers[] = { 1,	   10,	    100,      1000,	10000,
					   100000, 1000000, 10000000, 100000000 };
	const char *limit = end - at > 19 ? at + 19 : end;

	for (*value = 0; limit - at >= (long)sizeof(uint64_t);) {
		uint64_t eight, others;
		unsigned count;

		memcpy(&eight, at, sizeof(eight));
		eight = le64toh(eight) ^ 0x3030303030303030;
		others = (eight | (eight + 0x7676767676767676)) & 0x8080808080808080;
		count = others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
		if (!count)
			return at;
		eight <<= 64 - 8 * count;
		eight = (eight * 10 + (eight >> 8)) & 0x00ff00ff00ff00ff;
		eight = (eight * 100 + (eight >> 16)) & 0x0000ffff0000ffff;
		*value = *value * powers[count] + ((eight * 10000 + (eight >> 32)) & 0xffffffff);
		at += count;
		if (others)
			return at;
	}
	for (; at < limit && (unsigned)(*at - '0') <= 9; at++)
		*value = *value * 10 + (unsigned)(*at - '0');
	return at;
}

/* The whole text as a decimal number. */
ALWAYS_INLINE bool bytes_to_decimal(struct text text, uint64_t *value)
{
	const char *end = text.bytes + text.length,
		   *at = bytes_read_decimal(text.bytes, end, value);

	if (at + 1 == end && (unsigned)(*at - '0') <= 9)
		return !__builtin_mul_overflow(*value, 10, value) &&
		       !__builtin_add_overflow(*value, (unsigned)(*at - '0'), value);
	return at == end && text.length;
}
