#include "ui/display.h"

#include <stdio.h>

#define ESCAPE_BYTES 4

/*
 * The length of the UTF-8 character that starts text, or 0 if none does. mbrtowc() would need a
 * locale to be installed, and iconv_open() allocates, which logging must not.
 */
static size_t decode_utf8(struct text text, uint32_t *character)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text.bytes;
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

	*character = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > text.length)
		return 0;
	*character &= 0xffU >> (length + 1);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*character = *character << 6 | (bytes[i] & 0x3fU);
	}
	if (*character < least[length] || *character > 0x10ffff)
		return 0;
	return length;
}

static bool is_harmless(uint32_t character)
{
	static const uint32_t harmful[][2] = {
		{ 0x00, 0x1f },	    /* C0 controls */
		{ 0x7f, 0x9f },	    /* DEL, C1 controls */
		{ 0x2028, 0x202e }, /* line separators, direction overrides */
		{ 0x2066, 0x2069 }, /* direction isolates */
		{ 0xd800, 0xdfff }, /* surrogates */
		{ 0xfffe, 0xffff }, /* not allowed in XML */
	};

	for (size_t i = 0; i < COUNT_OF(harmful) && character >= harmful[i][0]; i++)
		if (character <= harmful[i][1])
			return false;
	return true;
}

size_t display_copy(struct text text, char *array, size_t size)
{
	size_t used = 0;

	/* Most names are plain ASCII throughout. */
	for (; used < text.length && used + 1 < size && text.bytes[used] >= ' ' &&
	       text.bytes[used] <= '~';
	     used++)
		array[used] = text.bytes[used];
	for (text = used ? text_from(text, used) : text; text.length;) {
		uint32_t character;
		size_t length = decode_utf8(text, &character);
		bool harmless = length && is_harmless(character);

		if (used + (harmless ? length : ESCAPE_BYTES) >= size)
			break;
		if (harmless) {
			memcpy(array + used, text.bytes, length);
			used += length;
		} else {
			snprintf(array + used, size - used, "\\x%02x",
				 (unsigned char)text.bytes[0]);
			used += ESCAPE_BYTES;
			length = 1;
		}
		text = text_from(text, length);
	}
	array[used] = '\0';
	return used;
}

void display_append(struct buffer *out, struct text text)
{
	size_t worst = text.length * ESCAPE_BYTES;
	char *end = buffer_reserve(out, worst);

	out->length += display_copy(text, end, worst + 1);
}

/* wcwidth() needs a UTF-8 locale, and poor-perf runs in "C"; these are the large wide blocks. */
static size_t columns_of(uint32_t character)
{
	static const uint32_t wide[][2] = {
		{ 0x1100, 0x115f }, { 0x2e80, 0xa4cf },	  { 0xac00, 0xd7a3 },
		{ 0xff00, 0xff60 }, { 0x1f300, 0x1faff }, { 0x20000, 0x3fffd },
	};

	for (size_t i = 0; i < COUNT_OF(wide) && character >= wide[i][0]; i++)
		if (character <= wide[i][1])
			return 2;
	return 1;
}

/* Returns how many bytes of text fit in limit columns, and sets the columns that they take. */
static size_t measure(struct text text, size_t limit, size_t *columns)
{
	size_t offset = 0;

	*columns = 0;
	while (offset < text.length) {
		uint32_t character;
		size_t length = decode_utf8(text_from(text, offset), &character);

		if (*columns + columns_of(character) > limit)
			break;
		*columns += columns_of(character);
		offset += length ? length : 1;
	}
	return offset;
}

size_t display_width(struct text safe)
{
	size_t columns;

	measure(safe, SIZE_MAX, &columns);
	return columns;
}

struct text display_head(struct text safe, size_t columns)
{
	size_t used;

	return (struct text){ safe.bytes, measure(safe, columns, &used) };
}

struct text display_next_line(struct text *rest, size_t columns)
{
	struct text line = columns ? display_head(*rest, columns) : *rest;
	const char *space =
		line.length < rest->length ? memrchr(line.bytes, ' ', line.length) : NULL;

	if (space && space > line.bytes)
		line = text_between(line.bytes, space);
	*rest = text_trim(text_between(line.bytes + line.length, rest->bytes + rest->length));
	return line;
}
