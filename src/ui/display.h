/*
 * Untrusted bytes made safe to show: valid UTF-8 in which control characters, text-direction
 * overrides and bytes that are not UTF-8 have become \xNN.
 */
#pragma once

#include "sys/buffer.h"

void display_append(struct buffer *out, struct text text);

/* The same without allocating: as much as fits an array, terminated. Returns its length. */
size_t display_copy(struct text text, char *array, size_t size);

/* The terminal columns that safe text takes. */
size_t display_width(struct text safe);

/* The longest prefix of safe text that fits in columns. */
struct text display_head(struct text safe, size_t columns);

/* Cuts the first line off safe text, at a space if it can. With 0 columns it is all one line. */
struct text display_next_line(struct text *rest, size_t columns);
