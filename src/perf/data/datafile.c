#include "perf/data/datafile.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "sys/files.h"
#include "sys/sorted.h"

#define WORD_BYTES sizeof(uint64_t)
#define RELEASED_BYTES ((size_t)32 << 20)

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

static bool lies_within(struct file_section section, size_t size)
{
	return section.offset <= size && section.size <= size - section.offset;
}

struct text datafile_section(const struct datafile *file, struct file_section section)
{
	if (!lies_within(section, file->bytes.length))
		return TEXT("");
	return (struct text){ file->bytes.bytes + section.offset, (size_t)section.size };
}

static void note_event(struct datafile *file, struct text attributes, struct text ids)
{
	struct perf_event_attr event = { 0 };

	memcpy(&event, attributes.bytes, MIN(attributes.length, sizeof(event)));
	file->sample_type = file->sample_type ?: event.sample_type;
	file->has_user_stacks |= (event.sample_type & PERF_SAMPLE_STACK_USER) != 0;
	file->has_fp_stacks |=
		(event.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER |
				      PERF_SAMPLE_BRANCH_STACK)) == PERF_SAMPLE_CALLCHAIN;
	file->software_events.value_size = sizeof(int);
	for (struct text rest = ids; event.type == PERF_TYPE_SOFTWARE && rest.length >= WORD_BYTES;
	     rest = text_from(rest, WORD_BYTES))
		*(int *)hashmap_entry(&file->software_events,
				      (struct text){ rest.bytes, WORD_BYTES }) = (int)event.config;
	if (event.sample_type == file->sample_type || !(event.sample_type & PERF_SAMPLE_IDENTIFIER))
		return;
	file->sample_types.value_size = sizeof(uint64_t);
	for (; ids.length >= WORD_BYTES; ids = text_from(ids, WORD_BYTES))
		*(uint64_t *)hashmap_entry(&file->sample_types,
					   (struct text){ ids.bytes, WORD_BYTES }) =
			event.sample_type;
}

/* Each event's attributes end with where its ids are. */
static void read_events(struct datafile *file)
{
	struct text rest = datafile_section(file, file->header.attrs);
	size_t size = (size_t)MIN(file->header.attr_size, rest.length);
	struct file_section ids;

	for (; size >= PERF_ATTR_SIZE_VER0 && rest.length >= size; rest = text_from(rest, size)) {
		memcpy(&ids, rest.bytes + size - sizeof(ids), sizeof(ids));
		note_event(file, (struct text){ rest.bytes, size }, datafile_section(file, ids));
	}
}

bool datafile_split_attr(const struct record *record, struct text *attributes, struct text *ids)
{
	uint32_t size;

	if (record->header.type != RECORD_ATTR || record->body.length < PERF_ATTR_SIZE_VER0)
		return false;
	memcpy(&size, record->body.bytes + offsetof(struct perf_event_attr, size), sizeof(size));
	*ids = text_from(record->body, MIN(MAX(size, PERF_ATTR_SIZE_VER0), record->body.length));
	*attributes = text_between(record->body.bytes, ids->bytes);
	return true;
}

void datafile_learn_event(struct datafile *file, const struct record *record)
{
	struct text attributes, ids;

	if (datafile_split_attr(record, &attributes, &ids))
		note_event(file, attributes, ids);
}

static void read_piped_events(struct datafile *file)
{
	struct record record;

	file->piped = true;
	file->header =
		(struct datafile_header){ .data = { PIPED_HEADER_BYTES,
						    file->bytes.length - PIPED_HEADER_BYTES } };
	for (size_t offset = 0;
	     datafile_next(file, &offset, &record) && record.header.type != PERF_RECORD_SAMPLE;)
		datafile_learn_event(file, &record);
}

static bool read_header(struct datafile *file)
{
	struct datafile_header *header = &file->header;

	memcpy(header, file->bytes.bytes, MIN(sizeof(*header), file->bytes.length));
	if (memcmp(header->magic, "PERFILE2", 8) != 0 && memcmp(header->magic, "2ELIFREP", 8) != 0)
		return false;
	if (header->size == PIPED_HEADER_BYTES && file->bytes.length >= PIPED_HEADER_BYTES) {
		read_piped_events(file);
		return true;
	}

	/* The size of the data is 0 until perf ends, and stays so if it is killed. */
	if (header->size != sizeof(*header) || !header->data.size ||
	    header->data.offset < sizeof(*header) || header->attrs.size < PERF_ATTR_SIZE_VER0 ||
	    !lies_within(header->data, file->bytes.length) ||
	    !lies_within(header->attrs, (size_t)header->data.offset))
		return false;
	read_events(file);
	return true;
}

int datafile_open(struct datafile *file, const char *path, struct error *error)
{
	*file = (struct datafile){ .mapped = true };
	if (file_map(path, &file->bytes, error) < 0)
		return -1;
	if (read_header(file))
		return 0;
	datafile_close(file);
	return error_set(error, "%s is not a finished perf.data file", path);
}

int64_t datafile_cut_off_ns(const char *path, int64_t limit_bytes)
{
	struct datafile file;
	struct record record;
	struct error ignored;
	int64_t last_ns = 0;

	if (!limit_bytes || datafile_open(&file, path, &ignored) < 0)
		return 0;
	for (size_t offset = 0; file.header.data.size >= (uint64_t)limit_bytes &&
				datafile_next(&file, &offset, &record);)
		if (record.header.type == PERF_RECORD_SAMPLE)
			last_ns = MAX(last_ns, record.time_ns);
	datafile_close(&file);
	return last_ns;
}

void datafile_close(struct datafile *file)
{
	hashmap_free(&file->sample_types);
	hashmap_free(&file->software_events);
	file_unmap(&file->bytes);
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

/* Where events differ, a sample starts with the id of its event, and another record ends so. */
static uint64_t sample_type_of(const struct datafile *file, const struct record *record)
{
	uint32_t index = HASHMAP_ABSENT;

	if (file->sample_types.count && record->body.length >= WORD_BYTES)
		index = hashmap_find(&file->sample_types,
				     (struct text){ record->header.type == PERF_RECORD_SAMPLE ?
							    record->body.bytes :
							    text_end(record->body) - WORD_BYTES,
						    WORD_BYTES });
	return index == HASHMAP_ABSENT ? file->sample_type :
					 *(uint64_t *)hashmap_value(&file->sample_types, index);
}

int datafile_software_event(const struct datafile *file, const struct record *record)
{
	uint32_t index = HASHMAP_ABSENT;

	if (record->sample_type & PERF_SAMPLE_IDENTIFIER && record->body.length >= WORD_BYTES)
		index = hashmap_find(&file->software_events,
				     (struct text){ record->body.bytes, WORD_BYTES });
	return index == HASHMAP_ABSENT ? -1 : *(int *)hashmap_value(&file->software_events, index);
}

struct text datafile_records(const struct datafile *file)
{
	return (struct text){ file->bytes.bytes + file->header.data.offset,
			      (size_t)file->header.data.size };
}

static struct record_run run_at(const struct datafile *file, size_t offset)
{
	if (!file->run_count)
		return (struct record_run){ 0, datafile_records(file),
					    file->mapped ? file->bytes : TEXT("") };
	return file->runs[sorted_count_up_to(file->runs, file->run_count, sizeof(*file->runs),
					     offset) -
			  1];
}

bool datafile_next(const struct datafile *file, size_t *offset, struct record *record)
{
	const struct record_run run = run_at(file, *offset);
	size_t step = *offset / RELEASED_BYTES, in_run = *offset - (size_t)run.offset;
	bool found = datafile_next_in(file, run.bytes, &in_run, record);

	*offset = (size_t)run.offset + in_run;

	/* Mapped pages count as our memory. They stay in the page cache, and can be read again. */
	if (*offset / RELEASED_BYTES > step && run.mapping.length)
		madvise((void *)run.mapping.bytes, run.mapping.length, MADV_DONTNEED);
	return found;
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
	record->whole = (struct text){ at, record->header.size };
	record->body = text_from(record->whole, sizeof(record->header));

	/* This one gives the size of what follows it, which its header leaves out. */
	if (record->header.type == RECORD_TRACING_DATA && record->body.length >= sizeof(uint32_t)) {
		uint32_t following;

		memcpy(&following, record->body.bytes, sizeof(following));
		record->whole.length += MIN(following, left - record->header.size);
		record->body = text_from(record->whole, record->header.size);
	}
	*offset += record->whole.length;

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
	bool old = record->header.type == PERF_RECORD_MMAP;
	size_t size = old ? offsetof(struct mapping_head, major) : sizeof(*head);
	struct text rest = text_from(record->whole, sizeof(record->header));

	if ((!old && record->header.type != PERF_RECORD_MMAP2) || rest.length < size)
		return false;
	*head = (struct mapping_head){
		.protection = record->header.misc & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC
	};
	memcpy(head, rest.bytes, size);
	rest = text_from(rest, size);
	*name = text_cut(&rest, '\0');
	return true;
}

static size_t chain_offset(const struct record *record)
{
	return fields_bytes(sample_fields, record->sample_type) +
	       (record->sample_type & PERF_SAMPLE_PERIOD ? WORD_BYTES : 0);
}

static size_t payload_offset(const struct record *record)
{
	uint64_t sample_type = record->sample_type, frames;
	size_t offset = chain_offset(record);

	if (sample_type & PERF_SAMPLE_CALLCHAIN && record->body.length >= offset + WORD_BYTES) {
		memcpy(&frames, record->body.bytes + offset, sizeof(frames));
		offset += WORD_BYTES * (1 + (size_t)MIN(frames, UINT16_MAX));
	}
	return offset;
}

bool datafile_chain_has(const struct record *record, uint64_t start, uint64_t end)
{
	size_t offset = chain_offset(record) + WORD_BYTES;

	for (size_t limit = MIN(payload_offset(record), record->body.length);
	     offset + WORD_BYTES <= limit; offset += WORD_BYTES) {
		uint64_t address;

		memcpy(&address, record->body.bytes + offset, sizeof(address));
		if (address >= start && address < end)
			return true;
	}
	return false;
}

size_t datafile_bytes_before_stack(const struct record *record)
{
	const struct text payload = datafile_payload(record);

	return payload.length ? (size_t)(text_end(payload) - record->body.bytes) :
				MIN(payload_offset(record), record->body.length);
}

/* A word that names their ABI comes first, and is 0 if none follow. */
uint64_t datafile_user_register(const struct record *record, size_t index)
{
	const struct text words = text_from(record->body, datafile_bytes_before_stack(record));
	uint64_t abi, value;

	if (!(record->sample_type & PERF_SAMPLE_REGS_USER) || words.length / WORD_BYTES < index + 2)
		return 0;
	memcpy(&abi, words.bytes, sizeof(abi));
	memcpy(&value, words.bytes + (index + 1) * WORD_BYTES, sizeof(value));
	return abi ? value : 0;
}

struct text datafile_payload(const struct record *record)
{
	uint64_t sample_type = record->sample_type;
	size_t offset = payload_offset(record);
	uint32_t size;

	if (!(sample_type & PERF_SAMPLE_RAW) || sample_type & PERF_SAMPLE_READ ||
	    record->body.length < offset + sizeof(size))
		return TEXT("");
	memcpy(&size, record->body.bytes + offset, sizeof(size));
	offset += sizeof(size);
	return size > record->body.length - offset ?
		       TEXT("") :
		       (struct text){ record->body.bytes + offset, size };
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
