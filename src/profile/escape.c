#include "profile/escape.h"

#define ESCAPE_BYTES 4

static bool reads_as_escape(struct text text, size_t at, uint64_t *byte)
{
	return text.bytes[at] == '\\' && text.length - at >= ESCAPE_BYTES &&
	       text.bytes[at + 1] == 'x' &&
	       text_to_hex((struct text){ text.bytes + at + 2, 2 }, byte);
}

void escape_append(struct buffer *out, struct text text, char separator)
{
	for (size_t i = 0; i < text.length; i++) {
		unsigned char byte = (unsigned char)text.bytes[i];
		uint64_t unused;

		if (byte < ' ' || byte == 0x7f || byte == ';' || text.bytes[i] == separator ||
		    reads_as_escape(text, i, &unused))
			buffer_printf(out, "\\x%02x", byte);
		else
			buffer_append_byte(out, text.bytes[i]);
	}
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
