#include "perf/data/datafile.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "sys/files.h"

#define WORD_BYTES sizeof(uint64_t)

/* The order of the fields: at the start of a sample, and at the end of any other record. */
static const uint64_t sample_fields[] = {
	PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,	  PERF_SAMPLE_TID,
	PERF_SAMPLE_TIME,	PERF_SAMPLE_ADDR, PERF_SAMPLE_ID,
	PERF_SAMPLE_STREAM_ID,	PERF_SAMPLE_CPU,  0,
};

static const uint64_t trailer_fields[] = {
	PERF_SAMPLE_TID,
	PERF_SAMPLE_TIME,
	PERF_SAMPLE_ID,
	PERF_SAMPLE_STREAM_ID,
	PERF_SAMPLE_CPU,
	PERF_SAMPLE_IDENTIFIER,
	0,
};

static bool lies_within(struct section section, size_t size)
{
	return section.offset <= size && section.size <= size - section.offset;
}

static uint64_t sample_type_at(const struct datafile *file, uint64_t attr_offset)
{
	uint64_t sample_type;

	memcpy(&sample_type,
	       file->bytes.bytes + file->header.attrs.offset + attr_offset +
		       offsetof(struct perf_event_attr, sample_type),
	       sizeof(sample_type));
	return sample_type;
}

/* Each event's attributes end with where its ids are. */
static void note_ids(struct datafile *file, uint64_t attr_end, uint64_t sample_type)
{
	struct section ids;

	memcpy(&ids, file->bytes.bytes + file->header.attrs.offset + attr_end - sizeof(ids),
	       sizeof(ids));
	if (!lies_within(ids, file->bytes.length))
		return;
	file->sample_types.value_size = sizeof(sample_type);
	for (uint64_t i = 0; i < ids.size / WORD_BYTES; i++)
		*(uint64_t *)hashmap_entry(
			&file->sample_types,
			(struct text){ file->bytes.bytes + ids.offset + i * WORD_BYTES,
				       WORD_BYTES }) = sample_type;
}

static bool read_header(struct datafile *file, bool finished)
{
	struct datafile_header *header = &file->header;

	if (file->bytes.length < sizeof(*header))
		return false;
	memcpy(header, file->bytes.bytes, sizeof(*header));

	/* The size of the data is 0 until perf ends, and stays so if it is killed. */
	if ((memcmp(header->magic, "PERFILE2", 8) != 0 &&
	     memcmp(header->magic, "2ELIFREP", 8) != 0) ||
	    header->size != sizeof(*header) || (finished && !header->data.size) ||
	    header->data.offset < sizeof(*header) || header->attrs.size < PERF_ATTR_SIZE_VER0 ||
	    !lies_within(header->data, file->bytes.length) ||
	    !lies_within(header->attrs, (size_t)header->data.offset))
		return false;
	file->sample_type = sample_type_at(file, 0);
	if (header->attr_size < PERF_ATTR_SIZE_VER0)
		return true;
	for (uint64_t i = 0; i < header->attrs.size / header->attr_size; i++) {
		uint64_t sample_type = sample_type_at(file, i * header->attr_size);

		file->has_user_stacks |= (sample_type & PERF_SAMPLE_STACK_USER) != 0;
		if (sample_type != file->sample_type && sample_type & PERF_SAMPLE_IDENTIFIER)
			note_ids(file, (i + 1) * header->attr_size, sample_type);
	}
	return true;
}

static int open_file(struct datafile *file, const char *path, bool finished, struct error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	void *bytes = MAP_FAILED;
	struct stat status;

	*file = (struct datafile){ 0 };
	if (fd >= 0 && fstat(fd, &status) == 0)
		bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	file_close(&fd);
	if (bytes == MAP_FAILED)
		return error_errno(error, "cannot read %s", path);
	file->bytes = (struct text){ bytes, (size_t)status.st_size };
	if (read_header(file, finished))
		return 0;
	datafile_close(file);
	return error_set(error, "%s is not a finished perf.data file", path);
}

int datafile_open(struct datafile *file, const char *path, struct error *error)
{
	return open_file(file, path, true, error);
}

int datafile_open_unfinished(struct datafile *file, const char *path, struct error *error)
{
	return open_file(file, path, false, error);
}

void datafile_close(struct datafile *file)
{
	hashmap_free(&file->sample_types);
	if (file->bytes.bytes)
		munmap((void *)file->bytes.bytes, file->bytes.length);
	*file = (struct datafile){ 0 };
}

static size_t fields_bytes(const uint64_t *fields, uint64_t sample_type)
{
	size_t size = 0;

	for (; *fields; fields++)
		size += sample_type & *fields ? WORD_BYTES : 0;
	return size;
}

static void read_fields(const uint64_t *fields, uint64_t sample_type, const char *at,
			struct record *record)
{
	for (; *fields; fields++) {
		if (!(sample_type & *fields))
			continue;
		if (*fields == PERF_SAMPLE_TID)
			memcpy(&record->task, at, sizeof(record->task));
		else if (*fields == PERF_SAMPLE_TIME)
			memcpy(&record->time_ns, at, sizeof(record->time_ns));
		else if (*fields == PERF_SAMPLE_CPU)
			memcpy(&record->cpu, at, sizeof(record->cpu));
		at += WORD_BYTES;
	}
}

/* Where events differ, a sample starts with the id of its event. */
static uint64_t sample_type_of(const struct datafile *file, const struct record *record)
{
	uint32_t index = HASHMAP_ABSENT;

	if (file->sample_types.count && record->header.type == PERF_RECORD_SAMPLE &&
	    record->body.length >= WORD_BYTES)
		index = hashmap_find(&file->sample_types,
				     (struct text){ record->body.bytes, WORD_BYTES });
	return index == HASHMAP_ABSENT ? file->sample_type :
					 *(uint64_t *)hashmap_value(&file->sample_types, index);
}

bool datafile_next(const struct datafile *file, size_t *offset, struct record *record)
{
	const struct text data = { file->bytes.bytes + file->header.data.offset,
				   (size_t)file->header.data.size };

	return datafile_next_in(file, data, offset, record);
}

bool datafile_next_in(const struct datafile *file, struct text bytes, size_t *offset,
		      struct record *record)
{
	const char *at = bytes.bytes + *offset;
	size_t left = bytes.length - *offset;
	const uint64_t *fields;
	size_t size;

	*record = (struct record){ 0 };
	if (left < sizeof(record->header))
		return false;
	memcpy(&record->header, at, sizeof(record->header));
	if (record->header.size < sizeof(record->header) || record->header.size > left)
		return false;
	*offset += record->header.size;
	record->whole = (struct text){ at, record->header.size };
	record->body = text_between(at + sizeof(record->header), at + record->header.size);

	fields = record->header.type == PERF_RECORD_SAMPLE ? sample_fields : trailer_fields;
	record->sample_type = sample_type_of(file, record);
	size = fields_bytes(fields, record->sample_type);
	if (record->header.type >= RECORD_FIRST_OF_PERF || size > record->body.length)
		return true;
	if (fields == trailer_fields)
		record->body.length -= size;
	read_fields(fields, record->sample_type,
		    record->body.bytes + (fields == trailer_fields ? record->body.length : 0),
		    record);
	return true;
}

bool datafile_mapping(const struct record *record, struct mapping_head *head, struct text *name)
{
	struct text rest;

	if (record->header.type != PERF_RECORD_MMAP2 || record->body.length < sizeof(*head))
		return false;
	memcpy(head, record->body.bytes, sizeof(*head));
	rest = text_from(record->body, sizeof(*head));
	*name = text_cut(&rest, '\0');
	return true;
}

struct text datafile_payload(const struct record *record)
{
	uint64_t sample_type = record->sample_type, frames;
	size_t offset = fields_bytes(sample_fields, sample_type) +
			(sample_type & PERF_SAMPLE_PERIOD ? WORD_BYTES : 0);
	uint32_t size;

	if (sample_type & PERF_SAMPLE_CALLCHAIN && record->body.length >= offset + WORD_BYTES) {
		memcpy(&frames, record->body.bytes + offset, sizeof(frames));
		offset += WORD_BYTES * (1 + (size_t)MIN(frames, UINT16_MAX));
	}
	if (!(sample_type & PERF_SAMPLE_RAW) || sample_type & PERF_SAMPLE_READ ||
	    record->body.length < offset + sizeof(size))
		return TEXT("");
	memcpy(&size, record->body.bytes + offset, sizeof(size));
	offset += sizeof(size);
	return size > record->body.length - offset ?
		       TEXT("") :
		       (struct text){ record->body.bytes + offset, size };
}

struct text datafile_features(const struct datafile *file)
{
	return text_from(file->bytes, (size_t)(file->header.data.offset + file->header.data.size));
}

void datafile_encode(const struct record *record, uint64_t sample_type, struct buffer *out)
{
	struct perf_event_header header = record->header;
	const int cpu[2] = { record->cpu, 0 };
	const uint64_t id = 0; /* perf reads id 0 as the first event */

	header.size = (uint16_t)(sizeof(header) + record->body.length +
				 fields_bytes(trailer_fields, sample_type));
	buffer_append(out, BYTES_OF(header));
	buffer_append(out, record->body);
	for (const uint64_t *field = trailer_fields; *field; field++) {
		if (!(sample_type & *field))
			continue;
		if (*field == PERF_SAMPLE_TID)
			buffer_append(out, BYTES_OF(record->task));
		else if (*field == PERF_SAMPLE_TIME)
			buffer_append(out, BYTES_OF(record->time_ns));
		else
			buffer_append(out,
				      *field == PERF_SAMPLE_CPU ? BYTES_OF(cpu) : BYTES_OF(id));
	}
}
