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
#define FIRST_LINE_BYTES 16384
#define LAYER_LIMIT 3
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* A decoder takes over the input as it was, and becomes the stream of a new one in its place. */
struct decoder {
	struct lines packed;
	iconv_t converter;
#ifdef HAVE_ZLIB
	z_stream inflater;
	bool inside_member;
#endif
};

static void take_over(struct lines *input, struct decoder *decoder, struct stream stream)
{
	decoder->packed = *input;
	stream.context = decoder;
	lines_init(input, decoder->packed.name, stream);
	input->strict = decoder->packed.strict;
}

static void close_decoder(void *context)
{
	lines_free(&((struct decoder *)context)->packed);
	free(context);
}

static ssize_t end_early(struct lines *packed, const char *what, struct error *error)
{
	packed->taken = packed->window.length;
	if (packed->strict)
		return error_set(error, "%s: the %s is cut off", packed->name, what);
	log_warning("%s: the %s is cut off; what came before was read", packed->name, what);
	return 0;
}

#ifdef HAVE_ZLIB
static ssize_t read_gzip(void *context, char *bytes, size_t size, struct error *error)
{
	struct decoder *decoder = context;
	struct lines *packed = &decoder->packed;
	z_stream *inflater = &decoder->inflater;

	inflater->next_out = (Bytef *)bytes;
	inflater->avail_out = (uInt)size;
	while (inflater->avail_out == size) {
		int status;

		if (lines_want(packed, 1, error) < 0)
			return -1;
		inflater->next_in = (const Bytef *)lines_unread(packed).bytes;
		inflater->avail_in = (uInt)lines_unread(packed).length;
		if (!inflater->avail_in && !decoder->inside_member)
			return 0;
		status = inflate(inflater, Z_NO_FLUSH);
		packed->taken = packed->window.length - inflater->avail_in;
		decoder->inside_member = status == Z_OK;
		if (status == Z_BUF_ERROR)
			return end_early(packed, "gzip data", error);
		if (status == Z_STREAM_END)
			inflateReset(inflater);
		else if (status != Z_OK)
			return error_set(error, "%s: the gzip data is damaged: %s", packed->name,
					 inflater->msg ? inflater->msg : zError(status));
	}
	return (ssize_t)(size - inflater->avail_out);
}

static void close_gzip(void *context)
{
	struct decoder *decoder = context;

	inflateEnd(&decoder->inflater);
	close_decoder(decoder);
}

static int open_gzip(struct lines *input, const char *format, struct error *error)
{
	struct decoder *decoder = memory_alloc(1, sizeof(*decoder));

	(void)format, (void)error;
	if (inflateInit2(&decoder->inflater, 16 + MAX_WBITS) != Z_OK)
		memory_exhausted();
	take_over(input, decoder, (struct stream){ .read = read_gzip, .close = close_gzip });
	return 0;
}
#else
static int open_gzip(struct lines *input, const char *format, struct error *error)
{
	return error_set(error,
			 "%s is packed with %s, and this build lacks zlib; pipe it through zcat",
			 input->name, format);
}
#endif

static ssize_t read_utf16(void *context, char *bytes, size_t size, struct error *error)
{
	const size_t pair_bytes = 4;
	struct decoder *decoder = context;
	struct lines *packed = &decoder->packed;
	size_t room = size, left;
	char *from;

	if (lines_want(packed, pair_bytes, error) < 0)
		return -1;
	from = packed->window.bytes + packed->taken;
	left = lines_unread(packed).length;
	iconv(decoder->converter, &from, &left, &bytes, &room);
	packed->taken = packed->window.length - left;
	if (room < size || !left)
		return (ssize_t)(size - room);
	if (errno != EILSEQ)
		return end_early(packed, "UTF-16 text", error);
	packed->taken += 2;
	return stpcpy(bytes, REPLACEMENT_CHARACTER) - bytes;
}

static void close_utf16(void *context)
{
	struct decoder *decoder = context;

	iconv_close(decoder->converter);
	close_decoder(decoder);
}

static int open_utf16(struct lines *input, const char *format, struct error *error)
{
	iconv_t converter = iconv_open("UTF-8", format);
	struct decoder *decoder;

	if ((intptr_t)converter == -1)
		return error_errno(error, "%s is %s, which this system cannot convert", input->name,
				   format);
	decoder = memory_alloc(1, sizeof(*decoder));
	decoder->converter = converter;
	take_over(input, decoder, (struct stream){ .read = read_utf16, .close = close_utf16 });
	return 0;
}

static ssize_t read_returns(void *context, char *bytes, size_t size, struct error *error)
{
	struct lines *packed = &((struct decoder *)context)->packed;
	struct text unread;

	if (lines_want(packed, 1, error) < 0)
		return -1;
	unread = lines_unread(packed);
	size = unread.length < size ? unread.length : size;
	for (size_t i = 0; i < size; i++)
		bytes[i] = (char)(unread.bytes[i] == '\r' ? '\n' : unread.bytes[i]);
	packed->taken += size;
	return (ssize_t)size;
}

/* Serial consoles' logs can end their lines with a carriage return alone. */
static int open_returns_if_needed(struct lines *input, struct error *error)
{
	struct text start = lines_unread(input);

	while (!text_contains(start, "\n") && start.length < FIRST_LINE_BYTES && !input->ended) {
		if (lines_want(input, start.length + 1, error) < 0)
			return -1;
		start = lines_unread(input);
	}
	start.length = start.length < FIRST_LINE_BYTES ? start.length : FIRST_LINE_BYTES;
	if (text_contains(start, "\n") || !text_contains(text_trim(start), "\r") ||
	    memchr(start.bytes, '\0', start.length))
		return 0;
	take_over(input, memory_alloc(1, sizeof(struct decoder)),
		  (struct stream){ .read = read_returns, .close = close_decoder });
	return 0;
}

static int refuse(struct lines *input, const char *format, struct error *error)
{
	return error_set(error, "%s is packed with %s; unpack it first, or use gzip", input->name,
			 format);
}

/* In a magic, '?' stands for any byte but 0. */
#define MAGIC(literal) literal, sizeof(literal) - 1

static const struct packing {
	const char *magic;
	size_t length;
	const char *format;
	int (*open)(struct lines *input, const char *format, struct error *error);
} packings[] = {
	{ MAGIC("\x1f\x8b"), "gzip", open_gzip },
	{ MAGIC("\xff\xfe"), "UTF-16LE", open_utf16 },
	{ MAGIC("\xfe\xff"), "UTF-16BE", open_utf16 },
	{ MAGIC("?\0?\0?\0"), "UTF-16LE", open_utf16 },
	{ MAGIC("\0?\0?\0?"), "UTF-16BE", open_utf16 },
	{ MAGIC("\3757zXZ"), "xz", refuse },
	{ MAGIC("\x28\xb5\x2f\xfd"), "zstd", refuse },
	{ MAGIC("BZh?1AY"), "bzip2", refuse },
	{ MAGIC("PK\3\4"), "zip", refuse },
};

static bool has_magic(struct text start, const struct packing *packing)
{
	if (start.length < packing->length)
		return false;
	for (size_t i = 0; i < packing->length; i++)
		if (packing->magic[i] == '?' ? !start.bytes[i] :
					       start.bytes[i] != packing->magic[i])
			return false;
	return true;
}

int decode_input(struct lines *input, struct error *error)
{
	for (int layers = 0; layers <= LAYER_LIMIT; layers++) {
		size_t i = 0;

		if (lines_want(input, MAGIC_BYTES, error) < 0)
			return -1;
		while (i < COUNT_OF(packings) && !has_magic(lines_unread(input), &packings[i]))
			i++;
		if (i == COUNT_OF(packings))
			return open_returns_if_needed(input, error) < 0 ? -1 : layers;
		if (packings[i].open(input, packings[i].format, error) < 0)
			return -1;
	}
	return error_set(error, "%s is packed more than %d times over", input->name, LAYER_LIMIT);
}
