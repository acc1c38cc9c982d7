/*
 * Files as people have them: compressed with gzip, saved as UTF-16 by a Windows terminal, or with
 * carriage returns for line ends.
 */
#pragma once

#include "profile/lines.h"

/*
 * Looks at the start of a new input, and makes it give plain bytes from here on. Returns the
 * number of layers that it took off, or -1 for a packing that it knows and cannot undo.
 */
int decode_input(struct lines *input, struct error *error);
