#include "profile/writer.h"

#include "profile/bytes.h"
#include "profile/columns.h"
#include "profile/escape.h"
#include "profile/frame.h"

#define FLUSH_BYTES ((size_t)64 * 1024)
#define HEX_DIGITS 16

void writer_init(struct writer *writer, FILE *out, unsigned columns)
{
	*writer = (struct writer){ .out = out, .columns = columns, .files.date = clock_date(0) };
}

static bool has_column(const struct writer *writer, enum column column)
{
	if (column == COLUMN_DETAIL)
		return writer->columns & COLUMNS_DETAIL;
	if (column == COLUMN_STATE)
		return writer->columns & COLUMNS_STATE;
	return column < COLUMN_PLAIN_COUNT || writer->columns & COLUMNS_STACK;
}

static void put_heading(struct writer *writer)
{
	for (enum column column = 0; column < COLUMN_COUNT; column++)
		if (has_column(writer, column))
			buffer_printf(&writer->pending, "%s%s", column ? ";" : "$ ",
				      column_names[column]);
	buffer_append_byte(&writer->pending, '\n');
}

ALWAYS_INLINE bytes16 might_need_escape(bytes16 bytes)
{
	return (bytes < ' ') | (bytes == 0x7f) | (bytes == ';') | (bytes == '\\') |
	       (bytes == FRAME_SEPARATOR) | (bytes == '@');
}

/* Each put function also appends the separator that follows its value. */
ALWAYS_INLINE void put_text(struct buffer *out, struct text text, const char *separators, char next)
{
	if (!text.length) {
		buffer_append_byte(out, '-');
	} else if (column_is_unknown(text)) {
		escape_append_byte(out, text.bytes[0]);
		buffer_append(out, text_from(text, 1));
	} else if (bytes_hold(text, might_need_escape)) {
		escape_append_any(out, text, separators);
	} else {
		buffer_append(out, text);
	}
	buffer_append_byte(out, next);
}

static void put_unsigned(struct buffer *out, uint64_t number)
{
	buffer_append_decimal(out, number);
	buffer_append_byte(out, ';');
}

static void put_number(struct buffer *out, int64_t number)
{
	if (number < 0)
		buffer_append(out, TEXT("-;"));
	else
		put_unsigned(out, (uint64_t)number);
}

/* Eight hex digits, in the order they are written. */
ALWAYS_INLINE uint64_t hex_digits(uint64_t value)
{
	value = (value | value << 16) & 0x0000ffff0000ffff;
	value = (value | value << 8) & 0x00ff00ff00ff00ff;
	value = (value | value << 4) & 0x0f0f0f0f0f0f0f0f;
	return htobe64(value + 0x3030303030303030 +
		       ('a' - '0' - 10) * ((value + 0x0606060606060606) >> 4 & 0x0101010101010101));
}

ALWAYS_INLINE void put_address(struct buffer *out, uint64_t address, char next)
{
	unsigned zeros = (unsigned)__builtin_clzll(address | 1) / 4;
	uint64_t aligned = address << 4 * zeros;
	const uint64_t digits[] = { hex_digits(aligned >> 32), hex_digits(aligned & UINT32_MAX) };
	char *at = buffer_reserve(out, 2 + HEX_DIGITS + 1);

	at[0] = '0';
	at[1] = 'x';
	memcpy(at + 2, digits, sizeof(digits));
	at[2 + HEX_DIGITS - zeros] = next;
	out->length += 2 + HEX_DIGITS - zeros + 1;
}

static void put_stack(struct buffer *out, const struct sample *sample)
{
	const struct frame *caller = NULL;

	if (!sample->has_stack) {
		buffer_append(out, TEXT("-;"));
		return;
	}
	for (const struct frame *frame = sample->frames + sample->depth; frame-- > sample->frames;
	     caller = frame) {
		struct pathname_room room;

		put_text(out, frame->name, "|", '@');
		if (caller && frame->kind == caller->kind && frame_shares_path(frame, caller))
			buffer_append_byte(out, '+');
		else
			put_text(out, frame_pathname(frame, &room), "|@", '+');
		put_address(out, frame->address, FRAME_SEPARATOR);
		if (frame->inlined) {
			out->length--;
			buffer_append(out, TEXT(FRAME_INLINED "|"));
		}
	}
	out->bytes[out->length - 1] = ';';
}

static void put_row(struct buffer *out, const struct sample *sample, unsigned columns)
{
	struct pathname_room room;

	put_number(out, sample->time_ns);
	put_number(out, sample->cpu);
	put_number(out, sample->pid);
	put_text(out, sample->pid == 0 ? TEXT(IDLE_COMM) : sample->comm, "", ';');
	put_text(out, sample_pathname(sample, &room), "", ';');
	put_address(out, sample->frames->address, ';');
	put_text(out, sample->frames->name, "", ';');
	if (columns & COLUMNS_STACK) {
		put_number(out, sample->tid);
		put_text(out, sample->thread, "", ';');
		put_text(out, sample->event, "", ';');
		put_unsigned(out, sample->weight);
		put_stack(out, sample);
	}
	if (columns & COLUMNS_STATE)
		put_text(out, text_of(state_names[sample->state]), "", ';');
	if (columns & COLUMNS_DETAIL)
		put_text(out, sample->detail, "", ';');
	out->length--;

	/* Editors add and remove blanks at the end of a line, so readers ignore them. */
	if (out->bytes[out->length - 1] == ' ') {
		out->length--;
		escape_append_byte(out, ' ');
	}
	buffer_append_byte(out, '\n');
}

static int flush(struct writer *writer, struct error *error)
{
	size_t length = writer->pending.length;

	writer->pending.length = 0;
	if (length && fwrite(writer->pending.bytes, 1, length, writer->out) != length)
		return error_errno(error, "cannot write the profile");
	return 0;
}

int writer_add(struct writer *writer, const struct sample *sample, struct error *error)
{
	if (!writer->rows++)
		put_heading(writer);
	file_messages_add(&writer->files, sample,
			  writer->columns & COLUMNS_STACK ? sample->depth : 1, &writer->pending);
	put_row(&writer->pending, sample, writer->columns);
	return writer->pending.length < FLUSH_BYTES ? 0 : flush(writer, error);
}

int writer_finish(struct writer *writer, struct error *error)
{
	int result = flush(writer, error);

	buffer_free(&writer->pending);
	file_messages_free(&writer->files);
	return result;
}
