/*
 * Recognises gzip and UTF-16 by their first bytes, and has them decoded.
 */
#pragma once

#include "profile/lines.h"

struct decoder {
	struct lines source;
	const struct format *format;
	const struct codec *codec;
	void *state;	 /* the codec's; NULL at first */
	bool incomplete; /* the source must not end here */
};

struct codec {
	/* Consumes what it can of in. Returns the number of bytes put into out, or -1. */
	ssize_t (*decode)(struct decoder *decoder, struct text *in, char *out, size_t size,
			  struct error *error);
	void (*close)(void *state);
};

/* It is in a file of its own, since the supervisor does without zlib. */
extern const struct codec gzip_codec;

/*
 * Call before the first line is read; from then on, lines gives plain bytes. gzip is that codec, or
 * NULL to refuse the format. Returns the number of encodings that it undoes, or -1, also for a
 * compression format that is not supported.
 */
int decode_input(struct lines *lines, const struct codec *gzip, struct error *error);
