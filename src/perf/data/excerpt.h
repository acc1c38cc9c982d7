/*
 * A part of what a perf has written, in the form for pipes, to a file in memory. The head says what
 * the records mean, and the records of some stretch of time follow later in the file.
 */
#pragma once

#include "profile/message.h"
#include "profile/trace.h"

/* Of one recording of one kind: perf may have been replaced by another meanwhile. */
#define MOST_EXCERPTS 4

struct byte_range {
	int fd;
	int64_t start;
	int64_t end;
};

struct excerpt {
	struct byte_range head;	   /* empty if the records begin with it */
	struct byte_range records; /* the last may be cut off */

	/* Outside these times another perf's records count. */
	int64_t from_ns;
	int64_t until_ns;
	struct trace_detail detail;
};

extern const struct message_form excerpt_form;

/* Where perf's first byte is. */
static inline int64_t excerpt_origin(const struct excerpt *excerpt)
{
	return excerpt->head.end ? excerpt->head.start : excerpt->records.start;
}

/* Writes both ranges, which perf can then read as a pipe. Returns 0, or -1 with errno. */
int excerpt_copy(const struct excerpt *excerpt, int fd);

/* Gives its memory back. It then reads as zeros. */
void byte_range_discard(const struct byte_range *range);
