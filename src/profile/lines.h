/*
 * A stream of bytes, taken line by line in bounded memory, which also keeps count of the lines
 * that its reader could make nothing of.
 */
#pragma once

#include <sys/types.h>

#include "sys/buffer.h"

#define LINE_LIMIT_BYTES ((size_t)4 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Small enough to stay in the CPU's cache between the kernel's copy and our reading. */
#define LINES_CHUNK_BYTES ((size_t)128 * 1024)

/* Where the bytes come from. read() returns their number, 0 at the end, or -1 with an error. */
struct stream {
	ssize_t (*read)(void *context, char *bytes, size_t size, struct error *error);
	void (*close)(void *context); /* or NULL */
	void *context;
};

struct lines {
	const char *name;
	bool strict;	     /* the first rejected line is an error */
	bool shows_progress; /* on a terminal, once the input has proved long */
	int64_t size_bytes;  /* for the progress; 0 if unknown */

	struct stream stream;
	struct buffer window;
	size_t taken; /* of the window */
	bool ended;
	int64_t read_bytes;
	int64_t next_progress_ns;

	int64_t line_number;
	bool unterminated; /* the line just taken is the last, and has no line end */

	int64_t rejected;
	char first_rejected[256];
};

void lines_init(struct lines *input, const char *name, struct stream stream);

/* Closes the stream too. */
void lines_free(struct lines *input);

/* The bytes that were read and not yet taken. Whoever uses some adds to input->taken. */
static inline struct text lines_unread(const struct lines *input)
{
	return (struct text){ input->window.bytes + input->taken,
			      input->window.length - input->taken };
}

/* Reads until so many bytes are unread, or the stream ends. */
int lines_want(struct lines *input, size_t count, struct error *error);

/*
 * Takes the next line if it has been read already, which leaves earlier lines valid. It has no
 * line end, and no blanks before that.
 */
static inline bool lines_next_buffered(struct lines *input, struct text *line)
{
	struct text unread = lines_unread(input);
	const char *end = memchr(unread.bytes, '\n', unread.length);

	if (!end || (signed char)unread.bytes[0] <= 0 ||
	    (size_t)(end - unread.bytes) > LINE_LIMIT_BYTES)
		return false;
	input->taken += (size_t)(end - unread.bytes) + 1;
	input->line_number++;
	while (end > unread.bytes && (end[-1] == ' ' || end[-1] == '\r' || end[-1] == '\t'))
		end--;
	*line = text_between(unread.bytes, end);
	return true;
}

/*
 * The same, but it reads as needed, after which earlier lines are gone. Returns 1, 0 at the end,
 * or -1. A line over the limit is rejected and passed over.
 */
int lines_fetch(struct lines *input, struct text *line, struct error *error);

static inline int lines_next(struct lines *input, struct text *line, struct error *error)
{
	return lines_next_buffered(input, line) ? 1 : lines_fetch(input, line, error);
}

/* Counts a line as unreadable. Returns 0, or -1 if the input is strict. */
int lines_reject_at(struct lines *input, int64_t line_number, struct text line, const char *why,
		    struct error *error);

/* The same for the line that was taken last. */
int lines_reject(struct lines *input, struct text line, const char *why, struct error *error);

/* For a last line that could be read, but of which nothing shows that it is whole. */
void lines_warn_unterminated(const struct lines *input);

/* Warns of the rejected lines, if there were any. */
void lines_warn(const struct lines *input);
