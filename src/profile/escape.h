/*
 * The profile format's \xNN escaping, which keeps any name inside its field and on its line.
 */
#pragma once

#include "sys/buffer.h"

/*
 * Appends text with \xNN for ';', control bytes, a backslash that would read as an escape, and
 * separator, which is one more byte to protect or 0.
 */
void escape_append(struct buffer *out, struct text text, char separator);

/* The same, for several separators. */
void escape_append_any(struct buffer *out, struct text text, const char *separators);

void escape_append_byte(struct buffer *out, char byte);

/* Appends the unescaped text, which is never longer. */
void escape_undo(struct buffer *out, struct text escaped);
