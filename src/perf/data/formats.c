#include "perf/data/formats.h"

#define NAME "name: "

/* Each starts "name: NAME\nID: NUMBER\nformat:\n". */
bool format_next(struct text *bytes, struct format_text *format)
{
	for (const char *found;
	     bytes->length && (found = memmem(bytes->bytes, bytes->length, NAME, strlen(NAME)));) {
		struct text id;

		format->lines = *bytes = text_between(found + strlen(NAME), text_end(*bytes));
		format->name = text_cut(&format->lines, '\n');
		id = text_cut(&format->lines, '\n');
		if (text_skip(&id, "ID: ") && text_to_int(id, &format->id))
			return true;
	}
	return false;
}

static bool cut_number(struct text *line, const char *key, int *number)
{
	struct text pair = text_trim(text_cut(line, ';'));

	return text_skip(&pair, key) && text_to_int(pair, number) && *number >= 0;
}

/* "\tfield:char prev_comm[16];\toffset:8;\tsize:16;\tsigned:0;" */
bool format_next_field(struct text *lines, struct format_field *field)
{
	while (lines->length && !text_starts_with(*lines, "print fmt:")) {
		struct text line = text_cut(lines, '\n');
		struct text declaration = text_trim(text_cut(&line, ';')), name = TEXT("");

		if (!text_skip(&declaration, "field:") || !declaration.length)
			continue;
		for (struct text rest = declaration; rest.length;)
			name = text_word(&rest);
		field->type = text_trim(text_between(declaration.bytes, name.bytes));
		field->is_array = text_contains(name, "[");
		field->name = text_cut(&name, '[');
		if (cut_number(&line, "offset:", &field->offset) &&
		    cut_number(&line, "size:", &field->size))
			return true;
	}
	return false;
}

bool format_find_field(struct text lines, const char *name, struct format_field *field)
{
	while (format_next_field(&lines, field))
		if (text_is(field->name, name))
			return true;
	return false;
}

struct text format_field_bytes(struct text payload, int offset, int size)
{
	if ((size_t)offset > payload.length)
		return TEXT("");
	payload = text_from(payload, (size_t)offset);
	payload.length = (size_t)size < payload.length ? (size_t)size : payload.length;
	return payload;
}

int64_t format_number(struct text bytes)
{
	int64_t wide = 0;
	int32_t narrow = 0;

	if (bytes.length == sizeof(wide))
		memcpy(&wide, bytes.bytes, sizeof(wide));
	else if (bytes.length == sizeof(narrow))
		memcpy(&narrow, bytes.bytes, sizeof(narrow));
	return wide ?: narrow;
}
