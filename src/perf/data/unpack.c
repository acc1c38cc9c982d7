#include "perf/data/unpack.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

#include "perf/data/features.h"
#include "sys/files.h"

struct unpacking {
	const struct datafile *file;
	const char *path;
	FILE *stream;
	void *zstd;
	struct buffer records; /* the last may go on in the next compressed record */
};

#ifdef HAVE_ZSTD
/* The second kind gives its length, and is padded. */
static struct text compressed_bytes(const struct record *record)
{
	struct text bytes = record->body;
	uint64_t length;

	if (record->header.type == RECORD_COMPRESSED || bytes.length < sizeof(length))
		return bytes;
	memcpy(&length, bytes.bytes, sizeof(length));
	bytes = text_from(bytes, sizeof(length));
	return (struct text){ bytes.bytes, (size_t)MIN(length, bytes.length) };
}

static int decompress(struct unpacking *unpacking, const struct record *compressed,
		      struct error *error)
{
	const struct text bytes = compressed_bytes(compressed);
	struct buffer *records = &unpacking->records;
	ZSTD_inBuffer in = { bytes.bytes, bytes.length, 0 };
	ZSTD_outBuffer out = { 0 };
	struct record record;

	if (!unpacking->zstd && !(unpacking->zstd = ZSTD_createDStream()))
		memory_exhausted();
	while (in.pos < in.size || out.pos == out.size) {
		size_t whole = 0;

		out = (ZSTD_outBuffer){ buffer_reserve(records, UINT16_MAX), UINT16_MAX, 0 };
		if (records->length > UINT16_MAX ||
		    ZSTD_isError(ZSTD_decompressStream(unpacking->zstd, &out, &in)))
			return error_set(error, "its records cannot be decompressed");
		records->length += out.pos;
		while (datafile_next_in(unpacking->file, buffer_text(records), &whole, &record))
			;
		if (fwrite(records->bytes, 1, whole, unpacking->stream) != whole)
			return unnamed_file_failure(NULL, error);
		records->length -= whole;
		memmove(records->bytes, records->bytes + whole, records->length);
	}
	return 0;
}

#else
#define decompress(unpacking, compressed, error)                                                   \
	error_set(error, "it is compressed, and this build lacks zstd")
#define ZSTD_freeDStream(zstd) ((void)0)
#endif

/* Each file is compressed by itself. */
static int put_records(struct unpacking *unpacking, struct text bytes, struct error *error)
{
	struct record record;
	int result = 0;

	for (size_t offset = 0;
	     result == 0 && datafile_next_in(unpacking->file, bytes, &offset, &record);) {
		if (record.header.type == RECORD_COMPRESSED ||
		    record.header.type == RECORD_COMPRESSED2)
			result = decompress(unpacking, &record, error);
		else
			fwrite(record.whole.bytes, 1, record.whole.length, unpacking->stream);
	}
	ZSTD_freeDStream(unpacking->zstd);
	unpacking->zstd = NULL;
	buffer_free(&unpacking->records);
	return result;
}

/* The files of a directory's threads, data.0 and on, hold nothing but records. */
static int put_data(void *context, struct error *error)
{
	struct unpacking *unpacking = context;
	int result = put_records(unpacking, datafile_records(unpacking->file), error);

	for (int number = 0; result == 0 && datafile_heads_directory(unpacking->file); number++) {
		char *path = memory_format("%s.%d", unpacking->path, number);
		struct text bytes;

		result = file_map(path, &bytes, error);
		free(path);
		if (result < 0)
			return error->number == ENOENT ? 0 : -1;
		result = put_records(unpacking, bytes, error);
		file_unmap(&bytes);
	}
	return result;
}

int unpack(const struct datafile *file, const char *path, struct unnamed_file *plain,
	   struct error *error)
{
	struct unpacking unpacking = { file, .path = path };
	struct stat status;
	int result;

	if (unnamed_file_create(plain, NULL, error) < 0)
		return -1;
	unpacking.stream = fdopen(dup(plain->fd), "w");
	if (!unpacking.stream)
		return unnamed_file_failure(NULL, error);
	result = datafile_write(file, unpacking.stream, put_data, &unpacking, error);
	if (file_finish(unpacking.stream, "its plain copy", error) < 0)
		result = -1;

	/* That time is all that tells when some recordings were made. */
	if (stat(path, &status) == 0)
		futimens(plain->fd, (struct timespec[]){ status.st_atim, status.st_mtim });
	return result;
}
