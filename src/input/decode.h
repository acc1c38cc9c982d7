/*
 * Recognises gzip and UTF-16 by their first bytes, and has zlib and iconv decode them.
 */
#pragma once

#include "profile/lines.h"

/*
 * Call before the first line is read; from then on, lines gives plain bytes. Returns the number of
 * encodings that it undoes, or -1, also for a compression format that is not supported.
 */
int decode_input(struct lines *lines, struct error *error);
