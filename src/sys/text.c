#include "sys/text.h"

#include <fnmatch.h>
#include <limits.h>

#include "sys/memory.h"

static bool is_blank(char byte)
{
	return byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r';
}

static void advance(struct text *text, size_t count)
{
	if (count) /* an empty text's bytes may be NULL */
		*text = text_from(*text, count);
}

int text_compare(struct text a, struct text b)
{
	size_t shared = a.length < b.length ? a.length : b.length;
	int order = shared ? memcmp(a.bytes, b.bytes, shared) : 0;

	return order ? order : (a.length > b.length) - (a.length < b.length);
}

bool text_contains(struct text text, const char *needle)
{
	return text.length && memmem(text.bytes, text.length, needle, strlen(needle));
}

bool text_matches(struct text name, const char *pattern)
{
	char string[256];

	if (text_is(name, pattern))
		return true;
	if (!name.length || !strpbrk(pattern, "*?["))
		return false;
	text_copy(name, string, sizeof(string));
	return fnmatch(pattern, string, 0) == 0;
}

struct text text_trim(struct text text)
{
	while (text.length && is_blank(text.bytes[0]))
		advance(&text, 1);
	while (text.length && is_blank(text.bytes[text.length - 1]))
		text.length--;
	return text;
}

struct text text_basename(struct text path)
{
	const char *slash = path.length ? memrchr(path.bytes, '/', path.length) : NULL;

	return slash ? text_between(slash + 1, text_end(path)) : path;
}

struct text text_cut(struct text *rest, char separator)
{
	const char *found = rest->length ? memchr(rest->bytes, separator, rest->length) : NULL;
	struct text head = found ? text_between(rest->bytes, found) : *rest;

	advance(rest, head.length + (found ? 1 : 0));
	return head;
}

struct text text_word(struct text *rest)
{
	struct text word;

	while (rest->length && is_blank(rest->bytes[0]))
		advance(rest, 1);
	word = (struct text){ rest->bytes, 0 };
	while (word.length < rest->length && !is_blank(word.bytes[word.length]))
		word.length++;
	advance(rest, word.length);
	return word;
}

struct text text_item(struct text *rest)
{
	struct text ahead = *rest, before_comma = text_cut(&ahead, ',');
	struct text item = text_word(&before_comma);

	*rest = text_trim(text_trim(before_comma).length ?
				  text_between(text_end(item), text_end(*rest)) :
				  ahead);
	return item;
}

bool text_to_int64(struct text text, int64_t *value)
{
	bool negative = text_skip(&text, "-");
	int64_t sum = 0;

	if (!text.length)
		return false;
	for (size_t i = 0; i < text.length; i++) {
		int digit = text.bytes[i] - '0';

		if (digit < 0 || digit > 9 || __builtin_mul_overflow(sum, 10, &sum) ||
		    __builtin_add_overflow(sum, digit, &sum))
			return false;
	}
	*value = negative ? -sum : sum;
	return true;
}

bool text_to_int(struct text text, int *value)
{
	int64_t wide;

	if (!text_to_int64(text, &wide) || wide < INT_MIN || wide > INT_MAX)
		return false;
	*value = (int)wide;
	return true;
}

bool text_to_hex(struct text text, uint64_t *value)
{
	uint64_t sum = 0;

	if (!text.length)
		return false;
	for (size_t i = 0; i < text.length; i++) {
		unsigned digit = (unsigned char)text.bytes[i] - (unsigned)'0';
		unsigned letter = ((unsigned char)text.bytes[i] | 0x20U) - 'a';

		if ((digit > 9 && letter > 5) || sum >> 60)
			return false;
		sum = sum << 4 | (digit <= 9 ? digit : letter + 10);
	}
	*value = sum;
	return true;
}

bool text_to_range(struct text text, int *first, int *last)
{
	bool single = !text_contains(text, "-");
	struct text start = text_cut(&text, '-');

	return text_to_int(start, first) && text_to_int(single ? start : text, last) &&
	       *first <= *last;
}

char *text_duplicate(struct text text)
{
	char *copy = memory_alloc(text.length + 1, 1);

	text_copy(text, copy, text.length + 1);
	return copy;
}

void text_copy(struct text text, char *array, size_t size)
{
	size_t length = text.length < size ? text.length : size - 1;

	if (length)
		memcpy(array, text.bytes, length);
	array[length] = '\0';
}
