#include "perf/names/copy.h"

#include <sys/param.h>
#include <unistd.h>

#include "perf/data/features.h"

#define WORD_BYTES sizeof(uint64_t)
#define STREAM_BYTES ((size_t)64 * 1024)

/* All addresses that a program can have. */
#define USER_SPACE_BYTES (UINT64_C(1) << 56)

struct copy {
	const struct aliases *aliases;
	struct masks *masks;
	FILE *stream;
	size_t next_mapping;
	const char *unwritten; /* from here to the current record, nothing has changed */
	struct buffer record;
	struct buffer name;
};

static void write_up_to(struct copy *copy, const char *end)
{
	fwrite(copy->unwritten, 1, (size_t)(end - copy->unwritten), copy->stream);
	copy->unwritten = end;
}

/* Writes what came before the record, which itself is left out. */
static void leave_out(struct copy *copy, const struct record *record)
{
	write_up_to(copy, record->whole.bytes);
	copy->unwritten = text_end(record->whole);
}

/* A name is terminated, and padded to a whole word. */
static struct text after_name(const struct record *record, struct text name)
{
	size_t end =
		(size_t)(name.bytes - record->whole.bytes) + roundup(name.length + 1, WORD_BYTES);

	return text_from(record->whole, MIN(end, record->whole.length));
}

static void put_named(struct copy *copy, struct perf_event_header header, struct text head,
		      struct text name, struct text trailer)
{
	static const char zeros[WORD_BYTES];
	const struct text padding = { zeros, WORD_BYTES - name.length % WORD_BYTES };
	const struct text parts[] = { BYTES_OF(header), head, name, padding, trailer };

	header.size = (uint16_t)(sizeof(header) + head.length + name.length + padding.length +
				 trailer.length);
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		fwrite(parts[i].bytes, 1, parts[i].length, copy->stream);
}

static void copy_mapping(struct copy *copy, const struct record *record)
{
	const struct recording_facts *facts = copy->aliases->facts;
	const struct recorded_mapping *mapping;
	struct mapping_head head;
	struct text path, alias;

	if (copy->next_mapping == facts->mapping_count ||
	    facts->mappings[copy->next_mapping].record != record->whole.bytes) {
		leave_out(copy, record);
		return;
	}
	mapping = &facts->mappings[copy->next_mapping++];
	if (mapping->alias == NO_ALIAS || !datafile_mapping(record, &head, &path))
		return;
	alias = aliases_name(copy->aliases, mapping->alias);

	/* perf tells files apart by these too, and its unwinder needs a file's mappings as one. */
	head.generation = head.inode = head.major = head.minor = 0;
	if (aliases_find(copy->aliases, alias)->kind == ALIAS_JIT)
		head.file_offset = head.start;
	leave_out(copy, record);
	put_named(copy,
		  (struct perf_event_header){
			  record->header.type,
			  (uint16_t)(record->header.misc & ~MAPPING_HAS_BUILD_ID), 0 },
		  (struct text){ (const char *)&head, (size_t)(path.bytes - record->body.bytes) },
		  alias, after_name(record, path));
}

/*
 * perf keeps a process's mappings past its exec. When the old C library lies below the new one, as
 * it does half the time, its unwinder stops at once. A new mapping evicts all that it overlaps.
 */
static void evict_mappings(struct copy *copy, struct text task, struct text trailer)
{
	struct mapping_head head = { .length = USER_SPACE_BYTES };

	memcpy(&head, task.bytes, task.length);
	put_named(copy,
		  (struct perf_event_header){ PERF_RECORD_MMAP2,
					      PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA,
					      0 },
		  BYTES_OF(head), aliases_name(copy->aliases, EMPTY_ALIAS), trailer);
}

static void copy_thread_name(struct copy *copy, const struct record *record)
{
	const struct text task = { record->body.bytes, 2 * sizeof(int32_t) };
	struct text rest = text_between(text_end(task), text_end(record->whole));
	const struct text name = text_cut(&rest, '\0');

	copy->name.length = 0;
	masks_hide_thread(copy->masks, name, &copy->name);
	leave_out(copy, record);
	put_named(copy, record->header, task, buffer_text(&copy->name), after_name(record, name));
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC &&
	    copy->aliases->facts->file.has_user_stacks)
		evict_mappings(copy, task, after_name(record, name));
}

static void copy_sample(struct copy *copy, const struct record *record)
{
	const struct text payload = datafile_payload(record);

	copy->record.length = 0;
	buffer_append(&copy->record, payload);
	if (!payload.length || !masks_hide_payload(copy->masks, copy->record.bytes, payload.length))
		return;
	leave_out(copy, &(struct record){ .whole = payload });
	fwrite(copy->record.bytes, 1, payload.length, copy->stream);
}

/* What cannot be read as records stays, for perf to say what is wrong; unless it was cut off. */
static int put_data(void *context, struct error *error)
{
	struct copy *copy = context;
	const struct datafile *file = &copy->aliases->facts->file;
	const char *end = datafile_records(file).bytes;
	struct record record;

	(void)error;
	copy->unwritten = end;
	for (size_t offset = 0; datafile_next(file, &offset, &record);
	     end = text_end(record.whole)) {
		uint32_t type = record.header.type;

		if (record.whole.bytes != end || end - copy->unwritten > (ptrdiff_t)STREAM_BYTES) {
			write_up_to(copy, end);
			copy->unwritten = record.whole.bytes;
		}
		if (type == PERF_RECORD_SAMPLE && copy->masks->tracepoints.count)
			copy_sample(copy, &record);
		else if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2)
			copy_mapping(copy, &record);
		else if (type == PERF_RECORD_COMM && record.header.size > 2 * WORD_BYTES)
			copy_thread_name(copy, &record);
	}
	write_up_to(copy, copy->aliases->facts->cut_off || file->run_count ?
				  end :
				  datafile_features(file).bytes);
	return 0;
}

int copy_write(const struct aliases *aliases, struct masks *masks, int fd)
{
	struct copy copy = { aliases, masks, .stream = fdopen(dup(fd), "w") };
	char room[STREAM_BYTES];
	bool failed;

	if (!copy.stream)
		return -1;
	setvbuf(copy.stream, room, _IOFBF, sizeof(room));
	masks_learn_formats(masks, datafile_feature(&aliases->facts->file, FEATURE_TRACING_DATA));
	datafile_write(&aliases->facts->file, copy.stream, put_data, &copy, NULL);
	failed = ferror(copy.stream);
	failed |= fclose(copy.stream) != 0;
	buffer_free(&copy.record);
	buffer_free(&copy.name);
	return failed ? -1 : 0;
}
