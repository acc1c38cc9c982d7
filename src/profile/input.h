/*
 * A stream of bytes, taken line by line in bounded memory, which also keeps count of the lines
 * that its reader could make nothing of.
 */
#pragma once

#include <sys/types.h>

#include "sys/buffer.h"

#define INPUT_LINE_LIMIT_BYTES ((size_t)4 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Small enough to stay in the CPU's cache between the kernel's copy and our reading. */
#define INPUT_CHUNK_BYTES ((size_t)128 * 1024)

/* Where the bytes come from. read() returns their number, 0 at the end, or -1 with an error. */
struct stream {
	ssize_t (*read)(void *context, char *bytes, size_t size, struct error *error);
	void (*close)(void *context); /* or NULL */
	void *context;
};

struct input {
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

void input_init(struct input *input, const char *name, struct stream stream);

/* Closes the stream too. */
void input_free(struct input *input);

/* The bytes that were read and not yet taken. Whoever uses some adds to input->taken. */
static inline struct text input_unread(const struct input *input)
{
	return (struct text){ input->window.bytes + input->taken,
			      input->window.length - input->taken };
}

/* Reads until so many bytes are unread, or the stream ends. */
int input_want(struct input *input, size_t count, struct error *error);

/*
 * Takes the next line if it has been read already, which leaves earlier lines valid. It has no
 * line end, and no blanks before that.
 */
static inline bool input_line_at_hand(struct input *input, struct text *line)
{
	struct text unread = input_unread(input);
	const char *end = memchr(unread.bytes, '\n', unread.length);

	if (!end || (signed char)unread.bytes[0] <= 0 ||
	    (size_t)(end - unread.bytes) > INPUT_LINE_LIMIT_BYTES)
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
int input_fetch_line(struct input *input, struct text *line, struct error *error);

static inline int input_line(struct input *input, struct text *line, struct error *error)
{
	return input_line_at_hand(input, line) ? 1 : input_fetch_line(input, line, error);
}

/* Counts a line as unreadable. Returns 0, or -1 if the input is strict. */
int input_reject_at(struct input *input, int64_t line_number, struct text line, const char *why,
		    struct error *error);

/* The same for the line that was taken last. */
int input_reject(struct input *input, struct text line, const char *why, struct error *error);

/* For a last line that could be read, but of which nothing shows that it is whole. */
void input_doubt_last_line(const struct input *input);

/* Warns of the rejected lines, if there were any. */
void input_warn(const struct input *input);
