#include "perf/script/line.h"

#include "profile/bytes.h"
#include "sys/clock.h"

/* Widths in perf's formats, with the blank before the field. */
#define PERIOD_WIDTH 11
#define ADDRESS_WIDTH 17

static bool is_digit(char byte)
{
	return byte >= '0' && byte <= '9';
}

static bool is_hex_digit(char byte)
{
	return is_digit(byte) || (byte >= 'a' && byte <= 'f');
}

static const char *skip_blanks(const char *at, const char *end)
{
	while (at < end && (*at == ' ' || *at == '\t'))
		at++;
	return at;
}

/* The next word, after any blanks. */
static struct text next_word(const char *at, const char *end)
{
	const char *start = at = skip_blanks(at, end);

	while (at < end && *at != ' ')
		at++;
	return text_between(start, at);
}

/* Drops the last word from text, with the blanks before it. text does not end with a blank. */
static struct text drop_last_word(struct text *text)
{
	const char *end = text_end(*text), *at = end;
	struct text word;

	while (at > text->bytes && at[-1] != ' ')
		at--;
	word = text_between(at, end);
	while (at > text->bytes && at[-1] == ' ')
		at--;
	*text = text_between(text->bytes, at);
	return word;
}

/* One copy of the inlined parser, for all its callers here. */
static bool read_decimal(struct text word, uint64_t *value)
{
	return bytes_to_decimal(word, value);
}

static bool read_id(struct text word, int *id)
{
	uint64_t value;

	if (read_decimal(word, &value) && value <= INT32_MAX)
		*id = (int)value;
	else if (text_is(word, "-1") || text_is(word, "-01"))
		*id = -1;
	else
		return false;
	return true;
}

static bool read_cpu(struct text word, int *cpu)
{
	return word.length > 2 && word.bytes[0] == '[' && word.bytes[word.length - 1] == ']' &&
	       read_id((struct text){ word.bytes + 1, word.length - 2 }, cpu);
}

static bool read_ids(struct text word, struct script_head *head)
{
	size_t slash = 0;
	int pid;

	while (slash < word.length && word.bytes[slash] != '/')
		slash++;
	if (slash == word.length)
		return read_id(word, &head->tid);
	if (!read_id((struct text){ word.bytes, slash }, &pid) ||
	    !read_id(text_between(word.bytes + slash + 1, text_end(word)), &head->tid))
		return false;
	head->pid = pid;
	return true;
}

/* -F +tod prints a date and a time of day, and +misc a few letters. */
static struct text without_extras(struct text text)
{
	struct text rest = text, word = drop_last_word(&rest);
	struct script_head unused;

	if (word.length > strlen("00:00:00.") && word.bytes[2] == ':' && word.bytes[5] == ':') {
		drop_last_word(&rest);
		text = rest;
		word = drop_last_word(&rest);
	}
	for (size_t i = 0; i < word.length; i++)
		if (!strchr("KUHGgMESp", word.bytes[i]))
			return text;
	word = drop_last_word(&(struct text){ rest.bytes, rest.length });
	return read_cpu(word, &unused.cpu) || read_ids(word, &unused) ? rest : text;
}

/* "COMM PID/TID [CPU]", from its end: a name can look like any of the fields that follow it. */
static void read_task_fields(struct text fields, struct script_head *head)
{
	struct text rest;

	while (fields.length && fields.bytes[fields.length - 1] == ' ')
		fields.length--;
	if (fields.length && fields.bytes[fields.length - 1] != ']')
		fields = without_extras(fields);
	head->pid = head->tid = head->cpu = -1;
	rest = fields;
	if (read_cpu(drop_last_word(&rest), &head->cpu))
		fields = rest;
	rest = fields;
	head->has_ids = read_ids(drop_last_word(&rest), head);
	head->comm = head->has_ids ? rest : fields;
}

/* "PERIOD EVENT: REST" */
static void read_event_fields(const char *at, const char *end, struct script_head *head)
{
	struct text word = next_word(at, end);

	head->has_period =
		text_end(word) - at < ADDRESS_WIDTH + (word.length >= ADDRESS_WIDTH - 1) * 8 &&
		read_decimal(word, &head->period);
	if (head->has_period) {
		at = text_end(word);
		word = next_word(at, end);
	}
	head->event = TEXT("");
	if (text_ends_with(word, ":") && !text_starts_with(word, "PERF_RECORD_")) {
		head->event = (struct text){ word.bytes, word.length - 1 };
		at = text_end(word);
	}
	head->rest = text_between(at, end);
}

/* The start of "SECONDS.MICROSECONDS" or "SECONDS.NANOSECONDS" if that ends at colon; or NULL. */
static const char *read_time(const char *start, const char *colon, int64_t *time_ns)
{
	const char *point, *at;
	uint64_t seconds, fraction;

	if (colon - start > 7 && colon[-7] == '.')
		point = colon - 7;
	else if (colon - start > 10 && colon[-10] == '.')
		point = colon - 10;
	else
		return NULL;
	for (at = point; at > start && at[-1] != ' ' && point - at < 12;)
		at--;
	if ((at > start && at[-1] != ' ') || !read_decimal(text_between(at, point), &seconds) ||
	    !read_decimal(text_between(point + 1, colon), &fraction))
		return NULL;
	/* perf prints a time that it does not know as 2^64 - 1. */
	if (seconds >= INT64_MAX / SECOND_NS)
		*time_ns = -1;
	else
		*time_ns =
			(int64_t)(seconds * SECOND_NS + fraction * (colon - point == 7 ? 1000 : 1));
	return at;
}

bool script_line_timed_head(struct text line, struct script_head *head)
{
	const char *end = text_end(line), *start = skip_blanks(line.bytes, end), *found = NULL;

	for (const char *colon = start; (colon = memchr(colon, ':', (size_t)(end - colon)));
	     colon++) {
		struct script_head candidate;
		const char *time;

		if ((colon + 1 < end && colon[1] != ' ') ||
		    !(time = read_time(start, colon, &candidate.time_ns)))
			continue;
		read_task_fields(text_between(start, time), &candidate);
		if (found && candidate.comm.length > KERNEL_COMM_BYTES)
			break;
		*head = candidate;
		found = colon;

		/* Within the first 15 bytes, a time may be part of the comm: look for a later one.
		 */
		if (colon - start >= KERNEL_COMM_BYTES)
			break;
	}
	if (found)
		read_event_fields(found + 1, end, head);
	return found;
}

static bool is_address(const char *line_start, struct text word)
{
	uint64_t unused;

	return text_end(word) - line_start >= ADDRESS_WIDTH &&
	       text_end(word)[-ADDRESS_WIDTH] == ' ' &&
	       bytes_to_padded_hex(text_end(word) - ADDRESS_WIDTH + 1, &unused);
}

/* A name can end with a colon too, but then an id follows it. */
static bool is_event(struct text line, struct text word)
{
	struct text next = next_word(text_end(word), text_end(line));
	struct script_head unused;

	return text_ends_with(word, ":") &&
	       (is_address(line.bytes, next) ||
		!(read_ids(next, &unused) || read_cpu(next, &unused.cpu)));
}

/* A period differs from an id only in width. field points to the start of its padding. */
static bool is_period(struct text line, const char *field, struct text word)
{
	uint64_t unused;

	return (field > line.bytes ? text_end(word) - field >= PERIOD_WIDTH :
				     text_end(word) - field == PERIOD_WIDTH - 1) &&
	       read_decimal(word, &unused);
}

void script_line_untimed_head(struct text line, struct script_head *head)
{
	const char *end = text_end(line), *start = skip_blanks(line.bytes, end), *at = line.bytes;

	/* "COMM PID/TID [CPU]" ends where the period, the event or the address begins. */
	for (struct text word; (word = next_word(at, end)).length; at = text_end(word))
		if (is_address(line.bytes, word) || text_starts_with(word, "PERF_RECORD_") ||
		    is_event(line, word) || is_period(line, at, word))
			break;
	read_task_fields(text_between(start, at > start ? at : start), head);
	read_event_fields(at, end, head);
	head->time_ns = -1;
}

/* Drops a final "+0x..." from text. */
ALWAYS_INLINE bool drop_offset(struct text *text, struct text *digits)
{
	const char *end = text_end(*text), *at = end;

	while (at > text->bytes && is_hex_digit(at[-1]))
		at--;
	if (at == end || at - text->bytes < 3 || memcmp(at - 3, "+0x", 3) != 0)
		return false;
	*digits = text_between(at, end);
	text->length = (size_t)(at - 3 - text->bytes);
	return true;
}

static bool opens_file(const char *at)
{
	return at[-1] == ' ' && (at[1] == '/' || at[1] == '[');
}

/*
 * The '(' before the file, in a text that begins with a blank and ends with ')'. Both a symbol and
 * a path can hold parentheses of their own, balanced or not.
 */
static const char *find_file(struct text text)
{
	const char *last = memrchr(text.bytes, '(', text.length), *at = last;
	int depth = 0;

	if (!last || opens_file(last) || text_ends_with(text, " (inlined)"))
		return last;
	while (--at > text.bytes)
		if (*at == '(' && opens_file(at))
			return at;
	for (at = text_end(text) - 1; at > text.bytes; at--)
		if ((depth += (*at == ')') - (*at == '(')) == 0)
			return at[-1] == ' ' ? at : NULL;
	return NULL;
}

/* -F +insn, +iregs and others print more after the file. */
static struct text without_trailing_fields(struct text text)
{
	for (const char *at = text_end(text) - 2; at > text.bytes; at--) {
		const char *close;

		if (*at == '(' && opens_file(at) &&
		    (close = memmem(at, (size_t)(text_end(text) - at), ") ", 2)))
			return text_between(text.bytes, close + 1);
	}
	return text;
}

ALWAYS_INLINE unsigned read_file(struct text path, struct frame *frame)
{
	struct text digits;
	bool has_offset = drop_offset(&path, &digits) && text_starts_with(path, "/") &&
			  frame->address >> 63 == 0 && text_to_hex(digits, &frame->address);

	frame->inlined = text_is(path, "inlined");
	frame->path = frame->inlined || text_is(path, "[unknown]") ? TEXT("") : path;
	return FRAME_HAS_FILE | (has_offset ? FRAME_HAS_OFFSET : 0);
}

/* " SYMBOL+0xOFFSET" */
ALWAYS_INLINE void read_name(struct text text, struct frame *frame)
{
	struct text digits;

	frame->blank = text_is(text, " ");
	text = text_between(skip_blanks(text.bytes, text_end(text)), text_end(text));
	drop_offset(&text, &digits);
	frame->name = text_is(text, "[unknown]") ? TEXT("") : text;
}

/* " SYMBOL+0xOFFSET (FILE)" */
static unsigned read_location(struct text text, struct frame *frame)
{
	unsigned flags = 0;
	const char *open;

	if (text.length > 2 && !text_ends_with(text, ")"))
		text = without_trailing_fields(text);
	open = text_ends_with(text, ")") ? find_file(text) : NULL;
	if (open) {
		flags |= read_file(text_between(open + 1, text_end(text) - 1), frame);
		text = text_between(text.bytes, open - 1);
	} else {
		frame->inlined = false;
		frame->path = TEXT("");
	}
	read_name(text, frame);
	return flags;
}

/* Drops " (PATH)" from the end of text, if it is there. */
ALWAYS_INLINE bool drop_file(struct text *text, struct text path)
{
	const size_t length = path.length + strlen(" ()");
	const char *start;

	if (!path.length || text->length < length)
		return false;
	start = text_end(*text) - length;
	if (memcmp(start, " (", 2) != 0 || !text_ends_with(*text, ")") ||
	    !bytes_equal(start + 2, path.bytes, path.length))
		return false;
	text->length -= length;
	return true;
}

unsigned script_line_frame(struct text line, struct text likely_path, struct frame *frame)
{
	struct text rest;
	unsigned flags;

	if (line.length > ADDRESS_WIDTH && line.bytes[ADDRESS_WIDTH] == ' ' &&
	    (unsigned char)line.bytes[0] <= ' ' &&
	    bytes_to_padded_hex(line.bytes + 1, &frame->address)) {
		rest = text_between(line.bytes + ADDRESS_WIDTH, text_end(line));
	} else {
		struct text word = next_word(line.bytes, text_end(line));

		if (!text_to_hex(word, &frame->address))
			return 0;
		rest = text_between(text_end(word), text_end(line));
	}
	flags = FRAME_FOUND | (line.length - rest.length >= ADDRESS_WIDTH ? FRAME_IS_PADDED : 0);
	if (!drop_file(&rest, likely_path))
		return flags | read_location(rest, frame);
	frame->path = likely_path;
	frame->inlined = false;
	read_name(rest, frame);
	return flags | FRAME_HAS_FILE;
}

unsigned script_line_last_frame(struct text *rest, struct frame *frame)
{
	const char *end = text_end(*rest), *at = end, *blank;
	unsigned flags;

	/* A payload, or the data's address, may come first: the frame has the last address. */
	while ((blank = memrchr(rest->bytes, ' ', (size_t)(at - rest->bytes))) &&
	       !is_address(rest->bytes, text_between(blank + 1, at)))
		at = blank;
	if (blank) {
		rest->length = (size_t)(at - ADDRESS_WIDTH - rest->bytes);
		return script_line_frame(text_between(text_end(*rest), end), TEXT(""), frame);
	}
	/* Text that was pasted somewhere may have lost its padding. */
	flags = script_line_frame(*rest, TEXT(""), frame);
	if (!(flags & FRAME_HAS_FILE))
		return 0;
	rest->length = 0;
	return flags;
}

bool script_line_is_source(struct text line)
{
	struct text word = next_word(line.bytes, text_end(line)), rest;
	const char *colon = memrchr(line.bytes, ':', line.length);
	uint64_t unused;

	if (text_skip(&word, "|"))
		return read_decimal(word, &unused);
	if (!text_starts_with(line, "  "))
		return false;

	/* "file.c:12", perhaps with a remark; without debug information, "libc.so.6[9c40]". */
	rest = colon ? next_word(colon + 1, text_end(line)) : TEXT("");
	return (colon && rest.bytes == colon + 1 &&
		(read_decimal(rest, &unused) || text_is(rest, "?"))) ||
	       text_ends_with(line, "]") || text_ends_with(line, " (inlined)") ||
	       (word.length + 2 == line.length && drop_offset(&word, &rest));
}
