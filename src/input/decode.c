#include "input/decode.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>

#include "ui/log.h"

#define MAGIC_BYTES 8
#define LAYER_LIMIT 3
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

struct format {
	struct text magic; /* '?' matches any byte but 0 */
	const char *name;
	const char *contents;	   /* for the message that they are cut off */
	const struct codec *codec; /* NULL for gzip, whose codec the caller gives */
};

static ssize_t decode_utf16(struct decoder *decoder, struct text *in, char *out, size_t size,
			    struct error *error)
{
	iconv_t converter = decoder->state ?: iconv_open("UTF-8", decoder->format->name);
	size_t unused = size;

	if ((intptr_t)converter == -1)
		return error_errno(error, "%s is %s, which this system cannot convert",
				   decoder->source.name, decoder->format->name);
	decoder->state = converter;
	if (iconv(converter, (char **)&in->bytes, &in->length, &out, &unused) == (size_t)-1 &&
	    errno == EILSEQ && unused == size) {
		*in = text_from(*in, sizeof(uint16_t));
		return stpcpy(out, REPLACEMENT_CHARACTER) - out;
	}
	decoder->incomplete = in->length;
	return (ssize_t)(size - unused);
}

static void close_utf16(void *converter)
{
	iconv_close(converter);
}

static const struct codec utf16 = { decode_utf16, close_utf16 };

static ssize_t read_decoded(void *context, char *bytes, size_t size, struct error *error)
{
	struct decoder *decoder = context;
	struct lines *source = &decoder->source;

	for (;;) {
		struct text unread = lines_unread(source), rest = unread;
		ssize_t got = decoder->codec->decode(decoder, &rest, bytes, size, error);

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

	if (decoder->state)
		decoder->codec->close(decoder->state);
	lines_free(&decoder->source);
	free(decoder);
}

/* Moves lines into a new decoder, and puts the decoder's output in its place. */
static void push_decoder(struct lines *lines, const struct format *format,
			 const struct codec *codec)
{
	struct decoder *decoder = memory_alloc(1, sizeof(*decoder));

	*decoder = (struct decoder){ .source = *lines, .format = format, .codec = codec };
	lines_init(lines, lines->name, (struct stream){ read_decoded, close_decoder, decoder });
	lines->strict = decoder->source.strict;
}

#define MAGIC(literal) .magic = { literal, sizeof(literal) - 1 }

/* Those without contents are only recognised, to be refused by name. */
static const struct format formats[] = {
	{ MAGIC("\x1f\x8b"), "gzip", "gzip data", NULL },
	{ MAGIC("\xff\xfe"), "UTF-16LE", "UTF-16 text", &utf16 },
	{ MAGIC("\xfe\xff"), "UTF-16BE", "UTF-16 text", &utf16 },
	{ MAGIC("?\0?\0?\0"), "UTF-16LE", "UTF-16 text", &utf16 },
	{ MAGIC("\0?\0?\0?"), "UTF-16BE", "UTF-16 text", &utf16 },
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

int decode_input(struct lines *lines, const struct codec *gzip, struct error *error)
{
	for (int layers = 0; layers <= LAYER_LIMIT; layers++) {
		const struct format *format;

		if (lines_want(lines, MAGIC_BYTES, error) < 0)
			return -1;
		format = find_format(lines_unread(lines));
		if (!format)
			return lines_detect_cr(lines, error) < 0 ? -1 : layers;
		if (!format->codec && !(format->contents && gzip))
			return error_set(error, "%s is packed with %s; unpack it first%s",
					 lines->name, format->name, gzip ? ", or use gzip" : "");
		push_decoder(lines, format, format->codec ?: gzip);
	}
	return error_set(error, "%s is packed more than %d times over", lines->name, LAYER_LIMIT);
}
