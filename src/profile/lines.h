/*
 * Reads a stream line by line in bounded memory, and counts the lines that its parser rejects.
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
	bool shows_progress; /* on a terminal, if reading takes long */
	int64_t size_bytes;  /* for the progress; 0 if unknown */

	struct stream stream;
	struct buffer window;
	size_t taken; /* bytes of the window that are consumed */
	bool ended;
	bool cr_only; /* each CR is read as a newline */
	int64_t read_bytes;
	int64_t next_progress_ns;

	int64_t line_number;
	bool unterminated; /* the current line is the last, and has no line end */

	int64_t rejected;
	char first_rejected[256];
};

void lines_init(struct lines *lines, const char *name, struct stream stream);

/* Reads texts one after another. It borrows their bytes. */
void lines_init_texts(struct lines *lines, const char *name, const struct text *texts,
		      size_t count);

/* Closes the stream too. */
void lines_free(struct lines *lines);

/* The bytes not yet consumed. To consume some, add to lines->taken. */
static inline struct text lines_unread(const struct lines *lines)
{
	return (struct text){ lines->window.bytes + lines->taken,
			      lines->window.length - lines->taken };
}

/* Reads until count bytes are unread, or the stream ends. */
int lines_want(struct lines *lines, size_t count, struct error *error);

/* Before the first line: finds out if lines end with CR alone, as in a serial console's log. */
int lines_detect_cr(struct lines *lines, struct error *error);

/*
 * The fast path: gives the next line, without its line end and trailing blanks, if it is in the
 * window already. Earlier lines stay valid.
 */
static inline bool lines_next_buffered(struct lines *lines, struct text *line)
{
	struct text unread = lines_unread(lines);
	const char *end = memchr(unread.bytes, '\n', unread.length);

	if (!end || (signed char)unread.bytes[0] <= 0 ||
	    (size_t)(end - unread.bytes) > LINE_LIMIT_BYTES)
		return false;
	lines->taken += (size_t)(end - unread.bytes) + 1;
	lines->line_number++;
	while (end > unread.bytes && (end[-1] == ' ' || end[-1] == '\r' || end[-1] == '\t'))
		end--;
	*line = text_between(unread.bytes, end);
	return true;
}

/*
 * The slow path: reads as needed, which invalidates earlier lines. Returns 1, 0 at the end, or -1.
 * A line over the limit is rejected and skipped.
 */
int lines_fetch(struct lines *lines, struct text *line, struct error *error);

static inline int lines_next(struct lines *lines, struct text *line, struct error *error)
{
	return lines_next_buffered(lines, line) ? 1 : lines_fetch(lines, line, error);
}

/* Counts a line as unreadable. Returns 0, or -1 in strict mode. */
int lines_reject_at(struct lines *lines, int64_t line_number, struct text line, const char *why,
		    struct error *error);

/* The same for the current line. */
int lines_reject(struct lines *lines, struct text line, const char *why, struct error *error);

/* Warns if the current line has no line end: it parsed, but may be cut off. */
void lines_warn_unterminated(const struct lines *lines);

/* Warns of the rejected lines, if there were any. */
void lines_warn(const struct lines *lines);
