#include "perf/data/execs.h"

#include <fcntl.h>
#include <unistd.h>

#include "perf/data/datafile.h"
#include "sys/files.h"

/* The first thing an exec maps is its stack, at the top. A new mapping evicts what it overlaps. */
static int stretch_stack(int fd, const struct datafile *file, const struct record *record)
{
	struct mapping_head mapping;
	struct text name;

	if (!datafile_mapping(record, &mapping, &name) || !text_is(name, "[stack]"))
		return 0;
	mapping.length += mapping.start;
	mapping.start = mapping.file_offset = 0;
	return pwrite(fd, &mapping, sizeof(mapping), record->body.bytes - file->bytes.bytes) < 0 ?
		       -1 :
		       0;
}

/* Some kernels report the page of arguments, before it has become the stack. */
static bool is_anonymous(const struct record *record)
{
	struct mapping_head mapping;
	struct text name;

	return datafile_mapping(record, &mapping, &name) && text_is(name, "//anon");
}

int execs_mend(const char *data_path, struct error *error)
{
	struct record record, previous = { 0 };
	struct datafile file;
	size_t offset = 0;
	int result = 0;
	int fd;

	if (datafile_open(&file, data_path, error) < 0)
		return -1;
	fd = open(data_path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
	while (fd >= 0 && result == 0 && datafile_next(&file, &offset, &record)) {
		if (record.header.type == PERF_RECORD_SAMPLE || is_anonymous(&record))
			continue;

		/* With anything in between, it might be the stack growing, much later. */
		if (previous.header.type == PERF_RECORD_COMM &&
		    previous.header.misc & PERF_RECORD_MISC_COMM_EXEC &&
		    previous.task == record.task)
			result = stretch_stack(fd, &file, &record);
		previous = record;
	}
	if (fd < 0 || result < 0)
		result = error_errno(error, "cannot write %s", data_path);
	file_close(&fd);
	datafile_close(&file);
	return result;
}
