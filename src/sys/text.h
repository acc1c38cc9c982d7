/*
 * A string slice: borrowed bytes of any value, with a length and no terminating NUL.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct text {
	const char *bytes;
	size_t length;
};

#define TEXT(literal) ((struct text){ "" literal, sizeof(literal) - 1 })

/* The bytes of any object. */
#define BYTES_OF(object) ((struct text){ (const char *)&(object), sizeof(object) })

/* The two arguments of printf's "%.*s". */
#define TEXT_ARGS(text) (int)(text).length, (text).length ? (text).bytes : ""

/* NULL is the empty text. */
static inline struct text text_of(const char *string)
{
	return string ? (struct text){ string, strlen(string) } : TEXT("");
}

static inline struct text text_between(const char *start, const char *end)
{
	return (struct text){ start, (size_t)(end - start) };
}

static inline const char *text_end(struct text text)
{
	return text.bytes + text.length;
}

/* All but the first offset bytes. */
static inline struct text text_from(struct text text, size_t offset)
{
	return (struct text){ text.bytes + offset, text.length - offset };
}

static inline bool text_equal(struct text a, struct text b)
{
	return a.length == b.length && (!a.length || !memcmp(a.bytes, b.bytes, a.length));
}

static inline bool text_is(struct text text, const char *string)
{
	return text_equal(text, text_of(string));
}

static inline bool text_starts_with(struct text text, const char *prefix)
{
	size_t length = strlen(prefix);

	return text.length >= length && text_is((struct text){ text.bytes, length }, prefix);
}

static inline bool text_ends_with(struct text text, const char *suffix)
{
	size_t length = strlen(suffix);

	return text.length >= length && !memcmp(text_end(text) - length, suffix, length);
}

/* Drops prefix from the front of text, if it is there. */
static inline bool text_skip(struct text *text, const char *prefix)
{
	if (!text_starts_with(*text, prefix))
		return false;
	*text = text_from(*text, strlen(prefix));
	return true;
}

/* Of the longest start that they share. */
static inline size_t text_common_length(struct text a, struct text b)
{
	size_t most = a.length < b.length ? a.length : b.length, length = 0;

	while (length + sizeof(uint64_t) <= most &&
	       !memcmp(a.bytes + length, b.bytes + length, sizeof(uint64_t)))
		length += sizeof(uint64_t);
	while (length < most && a.bytes[length] == b.bytes[length])
		length++;
	return length;
}

/* Orders by bytes, as LC_ALL=C sort does. */
int text_compare(struct text a, struct text b);

bool text_contains(struct text text, const char *needle);

/* Whether a name is the pattern itself, or fits it as a shell's pattern. */
bool text_matches(struct text name, const char *pattern);

struct text text_trim(struct text text);
struct text text_basename(struct text path);

/* As strsep(): returns what precedes the first separator, or everything, and advances rest. */
struct text text_cut(struct text *rest, char separator);

/* Returns the next blank-separated word, or an empty text, and advances rest. */
struct text text_word(struct text *rest);

/* The next item of a list, in which commas or blanks stand between the items. */
struct text text_item(struct text *rest);

/* The whole text as a number; false on anything else, or on overflow. No "0x" before hex. */
bool text_to_int64(struct text text, int64_t *value);
bool text_to_int(struct text text, int *value);
bool text_to_hex(struct text text, uint64_t *value);

/* "4-6", or "3" for 3-3. */
bool text_to_range(struct text text, int *first, int *last);

/* A terminated copy: on the heap, or cut to fit an array. */
char *text_duplicate(struct text text);
void text_copy(struct text text, char *array, size_t size);
