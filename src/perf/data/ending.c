#include "perf/data/ending.h"

#include <sys/param.h>

#include "sys/files.h"

static uint64_t end_of(struct file_section section)
{
	return section.offset + MIN(section.size, UINT64_MAX - section.offset);
}

/* The records are followed by the place of each feature. */
static uint64_t least_bytes(const struct datafile_header *header, struct text bytes)
{
	uint64_t at = end_of(header->data), least = at;
	struct file_section place;
	int features = 0;

	for (size_t i = 0; i < COUNT_OF(header->features); i++)
		features += __builtin_popcountll(header->features[i]);
	for (; features-- && at <= bytes.length; at += sizeof(place)) {
		if (bytes.length - at < sizeof(place))
			return at + sizeof(place);
		memcpy(&place, bytes.bytes + at, sizeof(place));
		least = MAX(least, end_of(place));
	}
	return least;
}

int ending_check_file(const char *path, struct error *error)
{
	struct datafile_header header = { .size = sizeof(header) };
	struct text bytes;
	int result = 0;

	/* Whoever reads it next says what else is wrong. */
	if (file_map(path, &bytes, error) < 0)
		return 0;
	memcpy(&header, bytes.bytes, MIN(sizeof(header), bytes.length));
	if (text_starts_with(bytes, "PERFILE2") && header.size == sizeof(header) &&
	    (bytes.length < sizeof(header) ||
	     (header.data.size && bytes.length < least_bytes(&header, bytes))))
		result = error_set(error, "the perf.data is cut off, after %zu bytes; %s",
				   bytes.length, "copy all of it, or record again");
	file_unmap(&bytes);
	return result;
}

void ending_add(struct ending *ending, const struct record *record)
{
	uint32_t type = record->header.type;

	if (type == PERF_RECORD_SAMPLE || type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2) {
		ending->has_open_round = true;
	} else if (type == RECORD_FINISHED_ROUND) {
		ending->has_rounds |= ending->has_open_round;
		ending->has_open_round = false;
	}
}

/* perf record finishes each round, but other programs write none, or none after a sample. */
bool ending_is_early(const struct ending *ending, const struct datafile *file, size_t offset)
{
	struct text rest = text_from(datafile_records(file), offset);
	struct perf_event_header header = { .size = sizeof(header) };

	if (!file->piped)
		return false;
	if (!rest.length)
		return ending->has_rounds && ending->has_open_round;

	/* A record that is smaller than its own header is damage of another kind. */
	if (rest.length >= sizeof(header))
		memcpy(&header, rest.bytes, sizeof(header));
	return header.size > rest.length;
}
