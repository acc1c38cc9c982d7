#include "input/decode.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>

#ifdef HAVE_ZLIB
#define ZLIB_CONST
#include <zlib.h>
#endif

#include "ui/log.h"

#define MAGIC_BYTES 8
#define LAYER_LIMIT 3
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

struct decoder {
	struct lines source;
	const struct format *format;
	bool incomplete; /* the source must not end here */
	iconv_t converter;
#ifdef HAVE_ZLIB
	z_stream inflater;
#endif
};

struct format {
	struct text magic; /* '?' matches any byte but 0 */
	const char *name;
	const char *contents; /* for the message that they are cut off */

	/* Consumes what it can of in. Returns the number of bytes put into out, or -1. */
	ssize_t (*decode)(struct decoder *decoder, struct text *in, char *out, size_t size,
			  struct error *error);
};

/*
 * gzread() needs a descriptor at the start of the data, which a pipe that was looked into and an
 * inner layer are not. It also ignores, without a word, text that follows the last member.
 */
static ssize_t decode_gzip(struct decoder *decoder, struct text *in, char *out, size_t size,
			   struct error *error)
{
#ifdef HAVE_ZLIB
	z_stream *inflater = &decoder->inflater;
	int status;

	if (!inflater->state && inflateInit2(inflater, 16 + MAX_WBITS) != Z_OK)
		memory_exhausted();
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
#else
	(void)in, (void)out, (void)size;
	return error_set(error,
			 "%s is packed with gzip, and this build lacks zlib; pipe it through zcat",
			 decoder->source.name);
#endif
}

static ssize_t decode_utf16(struct decoder *decoder, struct text *in, char *out, size_t size,
			    struct error *error)
{
	iconv_t converter = decoder->converter ?: iconv_open("UTF-8", decoder->format->name);
	size_t unused = size;

	if ((intptr_t)converter == -1)
		return error_errno(error, "%s is %s, which this system cannot convert",
				   decoder->source.name, decoder->format->name);
	decoder->converter = converter;
	if (iconv(converter, (char **)&in->bytes, &in->length, &out, &unused) == (size_t)-1 &&
	    errno == EILSEQ && unused == size) {
		*in = text_from(*in, sizeof(uint16_t));
		return stpcpy(out, REPLACEMENT_CHARACTER) - out;
	}
	decoder->incomplete = in->length;
	return (ssize_t)(size - unused);
}

static ssize_t read_decoded(void *context, char *bytes, size_t size, struct error *error)
{
	struct decoder *decoder = context;
	struct lines *source = &decoder->source;

	for (;;) {
		struct text unread = lines_unread(source), rest = unread;
		ssize_t got = decoder->format->decode(decoder, &rest, bytes, size, error);

		source->taken += unread.length - rest.length;
		if (got)
			return got;
		if (rest.length < unread.length)
			continue;
		if (source->ended)
			break;
		if (lines_want(source, rest.length + 1, error) < 0)
			return -1;
	}
	if (decoder->incomplete && source->strict)
		return error_set(error, "%s: the %s is cut off", source->name,
				 decoder->format->contents);
	if (decoder->incomplete)
		log_warning("%s: the %s is cut off; what came before was read", source->name,
			    decoder->format->contents);
	return 0;
}

static void close_decoder(void *context)
{
	struct decoder *decoder = context;

#ifdef HAVE_ZLIB
	inflateEnd(&decoder->inflater);
#endif
	if (decoder->converter)
		iconv_close(decoder->converter);
	lines_free(&decoder->source);
	free(decoder);
}

/* Moves lines into a new decoder, and puts the decoder's output in its place. */
static void push_decoder(struct lines *lines, const struct format *format)
{
	struct decoder *decoder = memory_alloc(1, sizeof(*decoder));

	*decoder = (struct decoder){ .source = *lines, .format = format };
	lines_init(lines, lines->name, (struct stream){ read_decoded, close_decoder, decoder });
	lines->strict = decoder->source.strict;
}

#define MAGIC(literal) .magic = { literal, sizeof(literal) - 1 }

/* Those without a decoder are only recognised, to be refused by name. */
static const struct format formats[] = {
	{ MAGIC("\x1f\x8b"), "gzip", "gzip data", decode_gzip },
	{ MAGIC("\xff\xfe"), "UTF-16LE", "UTF-16 text", decode_utf16 },
	{ MAGIC("\xfe\xff"), "UTF-16BE", "UTF-16 text", decode_utf16 },
	{ MAGIC("?\0?\0?\0"), "UTF-16LE", "UTF-16 text", decode_utf16 },
	{ MAGIC("\0?\0?\0?"), "UTF-16BE", "UTF-16 text", decode_utf16 },
	{ MAGIC("\3757zXZ"), "xz" },
	{ MAGIC("\x28\xb5\x2f\xfd"), "zstd" },
	{ MAGIC("BZh?1AY"), "bzip2" },
	{ MAGIC("PK\3\4"), "zip" },
};

static const struct format *find_format(struct text start)
{
	for (const struct format *format = formats; format < formats + COUNT_OF(formats);
	     format++) {
		const char *magic = format->magic.bytes;
		size_t i = 0;

		while (i < format->magic.length && i < start.length &&
		       (magic[i] == '?' ? start.bytes[i] != '\0' : start.bytes[i] == magic[i]))
			i++;
		if (i == format->magic.length)
			return format;
	}
	return NULL;
}

int decode_input(struct lines *lines, struct error *error)
{
	for (int layers = 0; layers <= LAYER_LIMIT; layers++) {
		const struct format *format;

		if (lines_want(lines, MAGIC_BYTES, error) < 0)
			return -1;
		format = find_format(lines_unread(lines));
		if (!format)
			return lines_detect_cr(lines, error) < 0 ? -1 : layers;
		if (!format->decode)
			return error_set(error,
					 "%s is packed with %s; unpack it first, or use gzip",
					 lines->name, format->name);
		push_decoder(lines, format);
	}
	return error_set(error, "%s is packed more than %d times over", lines->name, LAYER_LIMIT);
}
