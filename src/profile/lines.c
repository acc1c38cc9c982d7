#include "profile/lines.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "sys/clock.h"
#include "ui/display.h"
#include "ui/log.h"

#define SHOWN_BYTES 100
#define FIRST_LINE_BYTES 16384
#define PROGRESS_AFTER_NS (500 * MILLISECOND_NS)
#define PROGRESS_EVERY_NS (200 * MILLISECOND_NS)

void lines_init(struct lines *lines, const char *name, struct stream stream)
{
	*lines = (struct lines){ .name = name,
				 .stream = stream,
				 .next_progress_ns = clock_now_ns() + PROGRESS_AFTER_NS };
	buffer_reserve(&lines->window, LINES_CHUNK_BYTES);
}

struct texts {
	size_t next;
	size_t count;
	struct text unread[];
};

static ssize_t read_texts(void *context, char *bytes, size_t size, struct error *error)
{
	struct texts *texts = context;
	struct text *text;

	(void)error;
	while (texts->next < texts->count && !texts->unread[texts->next].length)
		texts->next++;
	if (texts->next == texts->count)
		return 0;
	text = &texts->unread[texts->next];
	size = MIN(size, text->length);
	memcpy(bytes, text->bytes, size);
	*text = text_from(*text, size);
	return (ssize_t)size;
}

void lines_init_texts(struct lines *lines, const char *name, const struct text *texts, size_t count)
{
	struct texts *own = memory_alloc(1, sizeof(*own) + count * sizeof(*texts));

	own->count = count;
	memcpy(own->unread, texts, count * sizeof(*texts));
	lines_init(lines, name, (struct stream){ read_texts, free, own });
}

void lines_free(struct lines *lines)
{
	if (lines->shows_progress)
		log_progress_clear();
	if (lines->stream.close)
		lines->stream.close(lines->stream.context);
	buffer_free(&lines->window);
}

static void show_progress(struct lines *lines)
{
	int64_t now_ns = clock_now_ns();

	if (now_ns < lines->next_progress_ns)
		return;
	lines->next_progress_ns = now_ns + PROGRESS_EVERY_NS;
	if (lines->size_bytes >= lines->read_bytes && lines->size_bytes)
		log_progress("reading %s: %" PRId64 "%%", lines->name,
			     lines->read_bytes * 100 / lines->size_bytes);
	else
		log_progress("reading %s: %" PRId64 " MiB", lines->name, lines->read_bytes >> 20);
}

static void replace_cr(char *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (bytes[i] == '\r')
			bytes[i] = '\n';
}

static int read_more(struct lines *lines, struct error *error)
{
	struct buffer *window = &lines->window;
	ssize_t got;

	if (lines->taken) {
		window->length -= lines->taken;
		memmove(window->bytes, window->bytes + lines->taken, window->length);
		lines->taken = 0;
	}
	got = lines->stream.read(lines->stream.context, buffer_reserve(window, LINES_CHUNK_BYTES),
				 LINES_CHUNK_BYTES, error);
	if (got < 0)
		return -1;
	if (lines->cr_only)
		replace_cr(window->bytes + window->length, (size_t)got);
	window->length += (size_t)got;
	lines->read_bytes += got;
	lines->ended = !got;
	if (lines->shows_progress)
		show_progress(lines);
	return 0;
}

int lines_want(struct lines *lines, size_t count, struct error *error)
{
	while (lines_unread(lines).length < count && !lines->ended)
		if (read_more(lines, error) < 0)
			return -1;
	return 0;
}

int lines_detect_cr(struct lines *lines, struct error *error)
{
	struct text start = lines_unread(lines);

	while (!text_contains(start, "\n") && start.length < FIRST_LINE_BYTES && !lines->ended) {
		if (read_more(lines, error) < 0)
			return -1;
		start = lines_unread(lines);
	}
	start.length = MIN(start.length, FIRST_LINE_BYTES);
	lines->cr_only = !text_contains(start, "\n") && text_contains(text_trim(start), "\r") &&
			 !memchr(start.bytes, '\0', start.length);
	if (lines->cr_only)
		replace_cr(lines->window.bytes, lines->window.length);
	return 0;
}

/* Sets *length. Returns 1 at a newline, 0 at the end of the stream or over the limit, or -1. */
static int find_line_end(struct lines *lines, size_t *length, struct error *error)
{
	for (*length = 0;;) {
		struct text unread;
		const char *end;

		/* A crash, or logrotate's copytruncate, leaves a hole of zeros in a file. */
		while (lines->taken < lines->window.length && !lines->window.bytes[lines->taken])
			lines->taken++;
		unread = lines_unread(lines);
		end = memchr(unread.bytes + *length, '\n', unread.length - *length);
		*length = end ? (size_t)(end - unread.bytes) : unread.length;
		if (*length > LINE_LIMIT_BYTES)
			return 0;
		if (end || lines->ended)
			return end != NULL;
		if (read_more(lines, error) < 0)
			return -1;
	}
}

static int skip_long_line(struct lines *lines, struct error *error)
{
	struct text unread = lines_unread(lines);
	const char *end;

	if (lines_reject(lines, unread, "is longer than the limit of 4 MiB", error) < 0)
		return -1;
	while (!(end = memchr(unread.bytes, '\n', unread.length)) && !lines->ended) {
		lines->taken += unread.length;
		if (read_more(lines, error) < 0)
			return -1;
		unread = lines_unread(lines);
	}
	lines->taken += end ? (size_t)(end - unread.bytes) + 1 : unread.length;
	return 0;
}

int lines_fetch(struct lines *lines, struct text *line, struct error *error)
{
	size_t length;
	int terminated;

	for (;;) {
		terminated = find_line_end(lines, &length, error);
		if (terminated < 0 || (!terminated && !length))
			return terminated;
		lines->line_number++;
		if (length <= LINE_LIMIT_BYTES)
			break;
		if (skip_long_line(lines, error) < 0)
			return -1;
	}
	*line = (struct text){ lines_unread(lines).bytes, length };
	lines->taken += length + (size_t)terminated;
	lines->unterminated = !terminated;

	/* On any line, because files get concatenated. */
	text_skip(line, BYTE_ORDER_MARK);
	while (text_ends_with(*line, " ") || text_ends_with(*line, "\r") ||
	       text_ends_with(*line, "\t"))
		line->length--;
	return 1;
}

int lines_reject_at(struct lines *lines, int64_t line_number, struct text line, const char *why,
		    struct error *error)
{
	char shown[SHOWN_BYTES];

	if (lines->rejected++)
		return 0;
	if (lines->unterminated && line_number == lines->line_number)
		why = "is cut off";
	display_copy(text_trim(line), shown, sizeof(shown));
	snprintf(lines->first_rejected, sizeof(lines->first_rejected), "line %" PRId64 " %s: %s",
		 line_number, why, shown);
	return lines->strict ? error_set(error, "%s: %s", lines->name, lines->first_rejected) : 0;
}

int lines_reject(struct lines *lines, struct text line, const char *why, struct error *error)
{
	return lines_reject_at(lines, lines->line_number, line, why, error);
}

void lines_warn_unterminated(const struct lines *lines)
{
	if (lines->unterminated)
		log_warning("%s: line %" PRId64 ", the last, has no line end and may be cut off",
			    lines->name, lines->line_number);
}

void lines_warn(const struct lines *lines)
{
	if (lines->rejected == 1)
		log_warning("%s: 1 line could not be read; %s", lines->name, lines->first_rejected);
	else if (lines->rejected)
		log_warning("%s: %" PRId64 " lines could not be read; the first: %s", lines->name,
			    lines->rejected, lines->first_rejected);
}
