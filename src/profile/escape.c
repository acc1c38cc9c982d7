#include "profile/escape.h"

#define ESCAPE_BYTES 4

static bool reads_as_escape(struct text text, size_t at, uint64_t *byte)
{
	return text.bytes[at] == '\\' && text.length - at >= ESCAPE_BYTES &&
	       text.bytes[at + 1] == 'x' &&
	       text_to_hex((struct text){ text.bytes + at + 2, 2 }, byte);
}

void escape_append_byte(struct buffer *out, char byte)
{
	static const char digits[] = "0123456789abcdef";
	const char escape[] = { '\\', 'x', digits[(uint8_t)byte >> 4], digits[byte & 0xf] };

	buffer_append(out, (struct text){ escape, sizeof(escape) });
}

void escape_append_any(struct buffer *out, struct text text, const char *separators)
{
	bool special[256] = { [';'] = true, ['\\'] = true, [0x7f] = true };
	size_t plain = 0;

	memset(special, true, ' ');
	for (; *separators; separators++)
		special[(uint8_t)*separators] = true;
	for (size_t i = 0; i < text.length; i++) {
		uint64_t unused;

		if (!special[(uint8_t)text.bytes[i]] ||
		    (text.bytes[i] == '\\' && !reads_as_escape(text, i, &unused)))
			continue;
		buffer_append(out, (struct text){ text.bytes + plain, i - plain });
		escape_append_byte(out, text.bytes[i]);
		plain = i + 1;
	}
	if (plain < text.length)
		buffer_append(out, text_from(text, plain));
}

void escape_append(struct buffer *out, struct text text, char separator)
{
	escape_append_any(out, text, (const char[]){ separator, '\0' });
}

void escape_undo(struct buffer *out, struct text escaped)
{
	for (size_t i = 0; i < escaped.length; i++) {
		uint64_t byte = (unsigned char)escaped.bytes[i];

		if (reads_as_escape(escaped, i, &byte))
			i += ESCAPE_BYTES - 1;
		buffer_append_byte(out, (char)byte);
	}
}
