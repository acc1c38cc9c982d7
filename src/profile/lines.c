#include "profile/lines.h"

#include <inttypes.h>
#include <stdio.h>

#include "sys/clock.h"
#include "ui/display.h"
#include "ui/log.h"

#define SHOWN_BYTES 100
#define PROGRESS_AFTER_NS (500 * MILLISECOND_NS)
#define PROGRESS_EVERY_NS (200 * MILLISECOND_NS)

void lines_init(struct lines *input, const char *name, struct stream stream)
{
	*input = (struct lines){ .name = name,
				 .stream = stream,
				 .next_progress_ns = clock_now_ns() + PROGRESS_AFTER_NS };
	buffer_reserve(&input->window, LINES_CHUNK_BYTES);
}

void lines_free(struct lines *input)
{
	if (input->shows_progress)
		log_progress_clear();
	if (input->stream.close)
		input->stream.close(input->stream.context);
	buffer_free(&input->window);
}

static void show_progress(struct lines *input)
{
	int64_t now_ns = clock_now_ns();

	if (now_ns < input->next_progress_ns)
		return;
	input->next_progress_ns = now_ns + PROGRESS_EVERY_NS;
	if (input->size_bytes >= input->read_bytes && input->size_bytes)
		log_progress("reading %s: %" PRId64 "%%", input->name,
			     input->read_bytes * 100 / input->size_bytes);
	else
		log_progress("reading %s: %" PRId64 " MiB", input->name, input->read_bytes >> 20);
}

static int read_more(struct lines *input, struct error *error)
{
	struct buffer *window = &input->window;
	ssize_t got;

	if (input->taken) {
		window->length -= input->taken;
		memmove(window->bytes, window->bytes + input->taken, window->length);
		input->taken = 0;
	}
	got = input->stream.read(input->stream.context, buffer_reserve(window, LINES_CHUNK_BYTES),
				 LINES_CHUNK_BYTES, error);
	if (got < 0)
		return -1;
	window->length += (size_t)got;
	input->read_bytes += got;
	input->ended = !got;
	if (input->shows_progress)
		show_progress(input);
	return 0;
}

int lines_want(struct lines *input, size_t count, struct error *error)
{
	while (lines_unread(input).length < count && !input->ended)
		if (read_more(input, error) < 0)
			return -1;
	return 0;
}

/* Returns 1 with the length of the line; 0 if it runs to the end or over the limit; or -1. */
static int find_line_end(struct lines *input, size_t *length, struct error *error)
{
	for (*length = 0;;) {
		struct text unread;
		const char *end;

		/* A crash, or logrotate's copytruncate, leaves a hole of zeros in a file. */
		while (input->taken < input->window.length && !input->window.bytes[input->taken])
			input->taken++;
		unread = lines_unread(input);
		end = memchr(unread.bytes + *length, '\n', unread.length - *length);
		*length = end ? (size_t)(end - unread.bytes) : unread.length;
		if (*length > LINE_LIMIT_BYTES)
			return 0;
		if (end || input->ended)
			return end != NULL;
		if (read_more(input, error) < 0)
			return -1;
	}
}

static int pass_over_line(struct lines *input, struct error *error)
{
	struct text unread = lines_unread(input);
	const char *end;

	if (lines_reject(input, unread, "is longer than the limit of 4 MiB", error) < 0)
		return -1;
	while (!(end = memchr(unread.bytes, '\n', unread.length)) && !input->ended) {
		input->taken += unread.length;
		if (read_more(input, error) < 0)
			return -1;
		unread = lines_unread(input);
	}
	input->taken += end ? (size_t)(end - unread.bytes) + 1 : unread.length;
	return 0;
}

int lines_fetch(struct lines *input, struct text *line, struct error *error)
{
	size_t length;
	int terminated;

	for (;;) {
		terminated = find_line_end(input, &length, error);
		if (terminated < 0 || (!terminated && !length))
			return terminated;
		input->line_number++;
		if (length <= LINE_LIMIT_BYTES)
			break;
		if (pass_over_line(input, error) < 0)
			return -1;
	}
	*line = (struct text){ lines_unread(input).bytes, length };
	input->taken += length + (size_t)terminated;
	input->unterminated = !terminated;

	/* On any line, because files get concatenated. */
	text_skip(line, BYTE_ORDER_MARK);
	while (text_ends_with(*line, " ") || text_ends_with(*line, "\r") ||
	       text_ends_with(*line, "\t"))
		line->length--;
	return 1;
}

int lines_reject_at(struct lines *input, int64_t line_number, struct text line, const char *why,
		    struct error *error)
{
	char shown[SHOWN_BYTES];

	if (input->rejected++)
		return 0;
	if (input->unterminated && line_number == input->line_number)
		why = "is cut off";
	display_copy(text_trim(line), shown, sizeof(shown));
	snprintf(input->first_rejected, sizeof(input->first_rejected), "line %" PRId64 " %s: %s",
		 line_number, why, shown);
	return input->strict ? error_set(error, "%s: %s", input->name, input->first_rejected) : 0;
}

int lines_reject(struct lines *input, struct text line, const char *why, struct error *error)
{
	return lines_reject_at(input, input->line_number, line, why, error);
}

void lines_warn_unterminated(const struct lines *input)
{
	if (input->unterminated)
		log_warning("%s: line %" PRId64 ", the last, has no line end and may be cut off",
			    input->name, input->line_number);
}

void lines_warn(const struct lines *input)
{
	if (input->rejected == 1)
		log_warning("%s: 1 line could not be read; %s", input->name, input->first_rejected);
	else if (input->rejected)
		log_warning("%s: %" PRId64 " lines could not be read; the first: %s", input->name,
			    input->rejected, input->first_rejected);
}
