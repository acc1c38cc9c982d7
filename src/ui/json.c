#include "ui/json.h"

#include <stdlib.h>

#include "ui/display.h"

#ifdef HAVE_JANSSON

#define SIGNIFICANT_DIGITS 12

json_t *json_text(struct text text)
{
	struct buffer safe = { 0 };
	json_t *string;

	if (!text.length)
		return json_null();
	display_append(&safe, text);
	string = json_stringn_nocheck(safe.bytes, safe.length);
	buffer_free(&safe);
	return string;
}

json_t *json_known(int64_t number)
{
	return number < 0 ? json_null() : json_integer(number);
}

void json_print(json_t *value, size_t flags, FILE *out)
{
	if (!value)
		memory_exhausted();
	json_dumpf(value, out, flags | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
	fputc('\n', out);
	json_decref(value);
}

static void write_key(struct json_writer *writer, const char *key)
{
	fprintf(writer->out, "%c\n  \"%s\": ", writer->has_members ? ',' : '{', key);
	writer->has_members = true;
}

/* No string holds a line end as it is, so each of them is followed by indentation. */
static void write_value(struct json_writer *writer, json_t *value, const char *line_end)
{
	char *dump = json_dumps(value,
				JSON_INDENT(2) | JSON_ENCODE_ANY |
					JSON_REAL_PRECISION(writer->digits ?: SIGNIFICANT_DIGITS));

	if (!dump)
		memory_exhausted();
	for (struct text rest = text_of(dump); rest.length;) {
		struct text line = text_cut(&rest, '\n');

		fwrite(line.bytes, 1, line.length, writer->out);
		if (rest.length)
			fputs(line_end, writer->out);
	}
	free(dump);
	json_decref(value);
}

void json_write_member(struct json_writer *writer, const char *key, json_t *value)
{
	write_key(writer, key);
	write_value(writer, value, "\n  ");
}

void json_write_item(struct json_writer *writer, const char *list, json_t *value)
{
	if (!writer->in_list)
		write_key(writer, list);
	fputs(writer->in_list ? ",\n    " : "[\n    ", writer->out);
	writer->in_list = true;
	write_value(writer, value, "\n    ");
}

void json_end_list(struct json_writer *writer, const char *list)
{
	if (!writer->in_list)
		write_key(writer, list);
	fputs(writer->in_list ? "\n  ]" : "[]", writer->out);
	writer->in_list = false;
}

void json_end_object(struct json_writer *writer)
{
	fputs("\n}\n", writer->out);
}

#endif
