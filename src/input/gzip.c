/*
 * Unpacks gzip with zlib. gzread() needs a descriptor at the start of the data, which a pipe that
 * was looked into and an inner layer are not. It also ignores, without a word, text that follows
 * the last member.
 */
#include <stdlib.h>

#include "input/decode.h"

#ifdef HAVE_ZLIB
#define ZLIB_CONST
#include <zlib.h>

static ssize_t decode_gzip(struct decoder *decoder, struct text *in, char *out, size_t size,
			   struct error *error)
{
	z_stream *inflater = decoder->state ?: memory_alloc(1, sizeof(*inflater));
	int status;

	if (!decoder->state && inflateInit2(inflater, 16 + MAX_WBITS) != Z_OK)
		memory_exhausted();
	decoder->state = inflater;
	inflater->next_in = (const Bytef *)in->bytes;
	inflater->avail_in = (uInt)in->length;
	inflater->next_out = (Bytef *)out;
	inflater->avail_out = (uInt)size;
	status = inflate(inflater, Z_NO_FLUSH);
	if (status == Z_STREAM_END)
		inflateReset(inflater);
	else if (status != Z_OK && status != Z_BUF_ERROR)
		return error_set(error, "%s: the gzip data is damaged: %s", decoder->source.name,
				 inflater->msg ?: zError(status));
	decoder->incomplete = inflater->total_in;
	*in = text_from(*in, in->length - inflater->avail_in);
	return (ssize_t)(size - inflater->avail_out);
}

static void close_gzip(void *inflater)
{
	inflateEnd(inflater);
	free(inflater);
}

const struct codec gzip_codec = { decode_gzip, close_gzip };
#else
static ssize_t refuse_gzip(struct decoder *decoder, struct text *in, char *out, size_t size,
			   struct error *error)
{
	(void)in, (void)out, (void)size;
	return error_set(error,
			 "%s is packed with gzip, and this build lacks zlib; pipe it through zcat",
			 decoder->source.name);
}

const struct codec gzip_codec = { refuse_gzip, NULL };
#endif
