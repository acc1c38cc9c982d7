/*
 * Untrusted text inside SVG and HTML, and the start and end that all our HTML pages share.
 */
#pragma once

#include <stdio.h>

#include "sys/buffer.h"

/* Makes text safe to show, and then escapes it for an element or a quoted attribute. */
void markup_append(struct buffer *out, struct text text);
void markup_print(FILE *out, struct text text);

/* The second step alone, for what display_append() has already made safe. */
void markup_append_safe(struct buffer *out, struct text safe);

/* All up to and including <body>, with share/page/page.css and then style, which may be "". */
void page_begin(FILE *out, struct text title, const char *style);
void page_end(FILE *out);
