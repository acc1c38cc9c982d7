#include "perf/data/excerpt.h"

#include <fcntl.h>
#include <sys/sendfile.h>

static const struct field excerpt_fields[] = {
	{ FIELD("head_fd", FIELD_INT, struct excerpt, head.fd) },
	{ FIELD("head_start", FIELD_INT64, struct excerpt, head.start) },
	{ FIELD("head_end", FIELD_INT64, struct excerpt, head.end) },
	{ FIELD("fd", FIELD_INT, struct excerpt, records.fd) },
	{ FIELD("start", FIELD_INT64, struct excerpt, records.start) },
	{ FIELD("end", FIELD_INT64, struct excerpt, records.end) },
	{ FIELD("from_ns", FIELD_INT64, struct excerpt, from_ns) },
	{ FIELD("until_ns", FIELD_INT64, struct excerpt, until_ns) },
	{ FIELD("reduced", FIELD_CPUS, struct excerpt, detail.reduced) },
	{ FIELD("minimal", FIELD_CPUS, struct excerpt, detail.minimal) },
	{ 0 },
};

const struct message_form excerpt_form = { "excerpt", excerpt_fields };

static int copy_range(const struct byte_range *range, int fd)
{
	for (off_t offset = range->start; offset < range->end;)
		if (sendfile(fd, range->fd, &offset, (size_t)(range->end - offset)) <= 0)
			return -1;
	return 0;
}

int excerpt_copy(const struct excerpt *excerpt, int fd)
{
	return copy_range(&excerpt->head, fd) ?: copy_range(&excerpt->records, fd);
}

void byte_range_discard(const struct byte_range *range)
{
	fallocate(range->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, range->start,
		  range->end - range->start);
}
