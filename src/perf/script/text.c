#include "perf/script/text.h"

#include <stdlib.h>

#include "perf/script/deferred.h"
#include "perf/script/record.h"
#include "perf/script/simpleperf.h"
#include "profile/bytes.h"
#include "profile/frame.h"

#define RECORD_LIMIT_BYTES LINE_LIMIT_BYTES
#define PADDED_COMM_BYTES 16

#define DEFERRED "DEFERRED CALLCHAIN"

enum record_kind {
	NO_RECORD,
	SAMPLE,
	TENTATIVE_SAMPLE, /* its head could be any line; only a frame confirms it */
	USER_HALF,	  /* of a deferred call chain */
};

/* A record lasts until the next one begins, since edited files have blank lines anywhere. */
struct parser {
	struct lines *lines;
	struct session *session;
	const struct sink *sink;
	struct tasks tasks;
	struct losses losses;
	struct deferred deferred;
	struct simpleperf simpleperf;

	bool seen_head;
	bool seen_time;
	bool seen_file;
	bool after_blank;
	struct buffer partial; /* the start of a line that is split by a newline in a comm */
	int64_t partial_line_number;

	enum record_kind kind;
	struct text head_line;
	int64_t head_line_number;
	struct script_head head;
	bool has_offsets;
	bool has_cookie;
	uint64_t cookie;
	struct frame *frames; /* with a free slot after the last */
	size_t depth;
	size_t frame_capacity;
	size_t record_bytes;

	/* The record's texts point into the read buffer, and are copied here before it refills. */
	struct buffer copies;
	bool head_copied;
	size_t frames_copied;
};

static void copy_text(struct parser *parser, struct text *text)
{
	struct buffer *copies = &parser->copies;

	if (text->length)
		text->bytes = memcpy(copies->bytes + copies->length, text->bytes, text->length);
	else
		*text = TEXT("");
	copies->length += text->length;
}

static void copy_record(struct parser *parser)
{
	/* The head is copied both whole and in parts. */
	const size_t needed = parser->record_bytes + parser->head_line.length;
	struct buffer old = { 0 };

	if (parser->kind == NO_RECORD)
		return;
	if (needed >= parser->copies.capacity) {
		old = parser->copies;
		parser->copies = (struct buffer){ 0 };
		buffer_reserve(&parser->copies, needed);
		parser->head_copied = false;
		parser->frames_copied = 0;
	}
	if (!parser->head_copied) {
		copy_text(parser, &parser->head_line);
		copy_text(parser, &parser->head.comm);
		copy_text(parser, &parser->head.event);
		copy_text(parser, &parser->head.rest);
	}
	parser->head_copied = true;
	for (; parser->frames_copied < parser->depth; parser->frames_copied++) {
		copy_text(parser, &parser->frames[parser->frames_copied].path);
		copy_text(parser, &parser->frames[parser->frames_copied].name);
	}
	buffer_free(&old);
}

/* Commits the frame that was parsed into the free slot. */
static void add_frame(struct parser *parser, unsigned flags)
{
	if (++parser->depth == parser->frame_capacity)
		parser->frames = memory_reserve(parser->frames, &parser->frame_capacity,
						parser->depth + 1, sizeof(struct frame));
	parser->has_offsets |= (flags & FRAME_HAS_OFFSET) != 0;
	parser->seen_file |= (flags & FRAME_HAS_FILE) != 0;
}

/* An inlined frame has no file of its own: it lies in the frame that follows, at its address. */
static void classify_frames(struct frame *frames, size_t depth)
{
	for (size_t i = depth; i--;) {
		struct frame *frame = &frames[i];
		const struct frame *caller = i + 1 < depth ? frame + 1 : NULL;

		frame->build = NULL;
		frame->function_offset = 0;
		if (frame->inlined && caller && frame->address == caller->address)
			frame->path = caller->path;
		if (caller && frame->path.length && frame_shares_path(frame, caller))
			frame->kind = caller->kind;
		else
			frame->kind = frame_kind_of(frame->path, frame->address);
	}
}

static int deliver(struct parser *parser, enum record_kind kind, struct sample *sample,
		   struct error *error)
{
	const struct sink *sink = parser->sink;

	if (kind == USER_HALF)
		return deferred_join(&parser->deferred, sample, parser->cookie, sink, error);
	parser->session->samples++;
	if (parser->has_cookie)
		return deferred_hold(&parser->deferred, sample, parser->cookie, sink, error);
	return sink->sample ? sink->sample(sink->state, sample, error) : 0;
}

static int end_record(struct parser *parser, struct error *error)
{
	const struct script_head *head = &parser->head;
	enum record_kind kind = parser->kind;
	struct text detail = head->rest;
	struct sample sample;
	unsigned flags;
	bool has_stack = parser->depth;

	if (kind == NO_RECORD)
		return 0;
	parser->kind = NO_RECORD;
	if (!has_stack && detail.length &&
	    (flags = script_line_last_frame(&detail, parser->frames)))
		add_frame(parser, flags);
	if (kind == TENTATIVE_SAMPLE && !parser->depth)
		return lines_reject_at(parser->lines, parser->head_line_number, parser->head_line,
				       "is not from perf script", error);
	if (!parser->depth)
		parser->frames[parser->depth++] = (struct frame){ 0 };
	classify_frames(parser->frames, parser->depth);

	sample = (struct sample){ .session = parser->session,
				  .time_ns = head->time_ns,
				  .cpu = head->cpu,
				  .pid = head->pid,
				  .tid = head->tid,
				  .thread = head->comm,
				  .event = head->event,
				  .detail = detail.length ? text_trim(detail) : detail,
				  .weight = head->has_period ? head->period : 1,
				  .frames = parser->frames,
				  .depth = parser->depth,
				  .has_stack = has_stack };
	tasks_complete(&parser->tasks, &sample, parser->frames, !parser->has_offsets);
	return deliver(parser, kind, &sample, error);
}

/* "DEFERRED CALLCHAIN [cookie: HEX]" */
static bool read_cookie(struct text rest, uint64_t *cookie)
{
	rest = text_trim(rest);
	if (!text_skip(&rest, DEFERRED))
		return false;
	text_cut(&rest, ':');
	text_to_hex(text_trim(text_cut(&rest, ']')), cookie);
	return true;
}

static void begin_record(struct parser *parser, enum record_kind kind, struct text line,
			 const struct script_head *head)
{
	parser->depth = parser->frames_copied = parser->copies.length = 0;
	parser->has_offsets = parser->has_cookie = parser->head_copied = false;
	parser->record_bytes = line.length;
	parser->head_line = line;
	parser->head_line_number = parser->lines->line_number;
	parser->head = *head;
	parser->kind =
		!head->event.length && read_cookie(head->rest, &parser->cookie) ? USER_HALF : kind;
}

ALWAYS_INLINE bool is_cut_off(const struct parser *parser, struct text line)
{
	return parser->lines->unterminated && parser->seen_file && !text_ends_with(line, ")");
}

static void hold_partial(struct parser *parser, struct text line)
{
	parser->partial_line_number = parser->lines->line_number;
	buffer_append(&parser->partial, line);
	buffer_append_byte(&parser->partial, '\n');
}

static int read_record(struct parser *parser, struct text line, const struct script_head *head,
		       struct error *error)
{
	enum record_outcome outcome =
		script_record_read(head, &parser->tasks, &parser->losses, parser->sink, error);
	struct text rest = text_trim(head->rest);

	if (outcome != RECORD_UNREADABLE)
		return outcome;
	if (!text_skip(&rest, "PERF_RECORD_COMM") ||
	    rest.length > strlen(" exec: ") + PADDED_COMM_BYTES)
		return lines_reject(parser->lines, line, "is a record that cannot be read", error);
	hold_partial(parser, line);
	return 0;
}

static int read_head(struct parser *parser, struct text line, const struct script_head *head,
		     enum record_kind kind, struct error *error)
{
	if (end_record(parser, error) < 0)
		return -1;
	if (script_record_is(head))
		return read_record(parser, line, head, error);
	if (is_cut_off(parser, line))
		return lines_reject(parser->lines, line, "is cut off", error);
	parser->seen_head |= kind == SAMPLE || head->has_ids;
	begin_record(parser, kind, line, head);
	return 0;
}

/* A file that was cut off inside a frame, with another appended to it. */
static int reject_joined_line(struct parser *parser, struct text line, struct error *error)
{
	if (end_record(parser, error) < 0 ||
	    lines_reject(parser->lines, line, "is cut off, and runs into another", error) < 0)
		return -1;
	return 1;
}

/* Returns 1 if line is a frame, 0 if it is not, or -1. */
ALWAYS_INLINE int read_frame(struct parser *parser, struct text line, struct error *error)
{
	struct frame *frame = &parser->frames[parser->depth];
	const char *problem = NULL;

	/* The texts of a record that has ended are not kept when the read buffer refills. */
	bool follows = parser->kind != NO_RECORD && parser->depth;
	unsigned flags = script_line_frame(line, follows ? frame[-1].path : TEXT(""), frame);

	if (!(flags & (FRAME_HAS_FILE | FRAME_IS_PADDED)) && !(flags && parser->seen_time))
		return 0;
	if (parser->kind == NO_RECORD)
		problem = "is a frame that belongs to no sample";
	else if (parser->depth == SAMPLE_DEPTH_LIMIT ||
		 parser->record_bytes + line.length > RECORD_LIMIT_BYTES)
		problem = "is past a stack's limit of 8192 frames and 4 MiB";
	else if (is_cut_off(parser, line))
		problem = "is cut off";
	else if (!(flags & FRAME_HAS_FILE) && parser->seen_file &&
		 script_line_timed_head(line, &(struct script_head){ 0 }))
		return reject_joined_line(parser, line, error);
	if (problem)
		return lines_reject(parser->lines, line, problem, error) < 0 ? -1 : 1;

	if (text_is(frame->name, "(cookie)") || text_is(frame->path, "cookie")) {
		parser->has_cookie = true;
		parser->cookie = frame->address;
		return 1;
	}
	parser->record_bytes += line.length;
	add_frame(parser, flags);
	return 1;
}

/* Without a field before the address, -F ip,sym prints an empty line for a head. */
static int read_frame_or_headless(struct parser *parser, struct text line, struct error *error)
{
	if (parser->after_blank && !parser->seen_head &&
	    (parser->kind == NO_RECORD || parser->depth)) {
		struct script_head head;

		script_line_untimed_head(TEXT(""), &head);
		if (read_head(parser, TEXT(""), &head, TENTATIVE_SAMPLE, error) < 0)
			return -1;
	}
	return read_frame(parser, line, error);
}

/* A frame whose tab became blanks or got lost; not a head that begins with "dd" or an id. */
static bool is_frame_without_tab(const struct parser *parser, struct text line)
{
	struct text rest = line;
	struct script_head head;
	struct frame frame;
	unsigned flags = script_line_frame(line, TEXT(""), &frame);

	if (!flags)
		return false;
	if (parser->seen_time)
		return flags & FRAME_HAS_FILE || (!parser->seen_file && frame.name.length);
	text_word(&rest);

	if (parser->kind == NO_RECORD || (parser->head.rest.length && !parser->head.event.length) ||
	    (line.bytes[0] == ' ' && line.length - rest.length == PADDED_COMM_BYTES))
		return false;
	script_line_untimed_head(line, &head);
	return !(head.has_ids && head.event.length) && flags & (FRAME_HAS_FILE | FRAME_IS_PADDED);
}

static int read_other(struct parser *parser, struct text line, struct error *error)
{
	struct script_head head;

	if (line.bytes[0] == '#')
		return 0;
	if (is_frame_without_tab(parser, line))
		return read_frame(parser, line, error);
	if (parser->kind != NO_RECORD && script_line_is_source(line)) {
		if (parser->depth && text_ends_with(line, " (inlined)"))
			parser->frames[parser->depth - 1].inlined = true;
		return 0;
	}
	/* If this is a head that was damaged, its frames must not join the last stack. */
	if (parser->after_blank && parser->depth && end_record(parser, error) < 0)
		return -1;
	if (parser->seen_time && line.length < PADDED_COMM_BYTES) {
		hold_partial(parser, line);
		return 0;
	}
	script_line_untimed_head(line, &head);
	if (head.has_ids && head.event.length && (!head.rest.length || head.cpu >= 0))
		return read_head(parser, line, &head, SAMPLE, error);
	if (script_record_is(&head) || (!parser->seen_time && head.comm.length < PADDED_COMM_BYTES))
		return read_head(parser, line, &head, TENTATIVE_SAMPLE, error);
	return lines_reject(parser->lines, line, "is not from perf script", error);
}

static int reject_partial(struct parser *parser, struct error *error)
{
	struct text start = buffer_text(&parser->partial);

	parser->partial.length = 0;
	return lines_reject_at(parser->lines, parser->partial_line_number, start,
			       "is not from perf script", error);
}

/* Returns 1 if line continues the partial one, 0 if it does not, or -1. */
static int continue_partial(struct parser *parser, struct text line, struct error *error)
{
	size_t start_length = parser->partial.length;
	struct buffer whole = parser->partial;
	struct script_head head;
	bool continues;
	int result;

	buffer_append(&whole, line);
	if (script_line_timed_head(buffer_text(&whole), &head))
		continues = head.comm.length < PADDED_COMM_BYTES &&
			    (start_length <= PADDED_COMM_BYTES ||
			     line.length < (size_t)3 * PADDED_COMM_BYTES);
	else
		continues = whole.length < PADDED_COMM_BYTES && !script_line_is_source(line);
	if (!continues || line.bytes[0] == '\t' || whole.length > RECORD_LIMIT_BYTES) {
		parser->partial = whole;
		parser->partial.length = start_length;
		return reject_partial(parser, error);
	}
	parser->partial = (struct buffer){ 0 };
	result = 0;
	if (whole.length < PADDED_COMM_BYTES)
		hold_partial(parser, buffer_text(&whole));
	else
		result = read_head(parser, buffer_text(&whole), &head, SAMPLE, error);
	copy_record(parser);
	buffer_free(&whole);
	return result < 0 ? -1 : 1;
}

/* Returns -1 on failure. */
static int read_line(struct parser *parser, struct text line, struct error *error)
{
	struct script_head head;
	int handled = 0;

	if (parser->partial.length)
		handled = continue_partial(parser, line, error);
	if (!handled && line.bytes[0] == '\t')
		handled = read_frame_or_headless(parser, line, error);
	if (handled)
		return handled;
	if (!script_line_timed_head(line, &head) || (line.bytes[0] == '#' && !head.has_ids))
		return read_other(parser, line, error);
	parser->seen_time = true;
	return read_head(parser, line, &head, SAMPLE, error);
}

/* A text is simpleperf's from its first head on, or not at all. */
static bool may_be_simpleperf(const struct parser *parser, struct text line)
{
	return line.length && (parser->simpleperf.seen || !parser->seen_time);
}

static int next_line(struct parser *parser, struct text *line, struct error *error)
{
	if (lines_next_buffered(parser->lines, line))
		return 1;
	copy_record(parser);
	return lines_fetch(parser->lines, line, error);
}

bool script_text_recognises(struct text line)
{
	struct script_head head;
	struct frame frame;

	if (!line.length || line.bytes[0] == '#')
		return false;
	return script_line_timed_head(line, &head) ||
	       script_line_frame(line, TEXT(""), &frame) &
		       (FRAME_HAS_FILE | (line.bytes[0] == '\t' ? FRAME_IS_PADDED : 0));
}

int script_text_read(struct lines *lines, struct session *session, const struct sink *sink,
		     struct error *error)
{
	struct parser parser = { .lines = lines, .session = session, .sink = sink };
	struct text line;
	int result;

	parser.frames = memory_reserve(NULL, &parser.frame_capacity, 2, sizeof(struct frame));
	while ((result = next_line(&parser, &line, error)) > 0) {
		const bool rewritten = may_be_simpleperf(&parser, line) &&
				       simpleperf_rewrite(&parser.simpleperf, &line);

		if (line.length && (result = read_line(&parser, line, error)) < 0)
			break;
		if (rewritten)
			copy_record(&parser);
		parser.after_blank = !line.length;
	}
	if (!result && parser.partial.length)
		result = reject_partial(&parser, error);
	if (!result)
		result = end_record(&parser, error);
	if (deferred_finish(&parser.deferred, result ? NULL : sink, error) < 0)
		result = -1;
	session->lost_samples += losses_total(&parser.losses);
	tasks_warn(&parser.tasks, lines->name);
	tasks_free(&parser.tasks);
	buffer_free(&parser.partial);
	buffer_free(&parser.simpleperf.line);
	free(parser.frames);
	buffer_free(&parser.copies);
	return result;
}
