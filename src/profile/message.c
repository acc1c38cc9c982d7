#include "profile/message.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include "profile/escape.h"
#include "sys/cpus.h"

#define DATE_PATTERN "0000-00-00 00:00:00"

static void start_line(struct buffer *out, const char *date)
{
	buffer_printf(out, "# %s: ", date);
}

void message_say(struct buffer *out, const char *date, const char *format, ...)
{
	va_list arguments;
	char *body;

	va_start(arguments, format);
	body = memory_vformat(format, arguments);
	va_end(arguments);
	start_line(out, date);
	escape_append(out, text_of(body), 0);
	buffer_append_byte(out, '\n');
	free(body);
}

static void write_key(struct buffer *out, const char *key)
{
	buffer_append_byte(out, ' ');
	buffer_append(out, text_of(key));
	buffer_append_byte(out, '=');
}

static void write_number(struct buffer *out, const char *key, int64_t number)
{
	if (number < 0)
		return;
	write_key(out, key);
	buffer_append_decimal(out, (uint64_t)number);
}

static void write_string(struct buffer *out, const char *key, const char *string)
{
	if (!string || !*string)
		return;
	write_key(out, key);
	escape_append(out, text_of(string), ' ');
}

static int64_t load_signed(const void *value, size_t size)
{
	if (size == sizeof(int16_t))
		return *(const int16_t *)value;
	return size == sizeof(int) ? *(const int *)value : *(const int64_t *)value;
}

static void store_signed(void *value, size_t size, int64_t number)
{
	if (size == sizeof(int16_t))
		*(int16_t *)value = (int16_t)(number == (int16_t)number ? number : 0);
	else if (size == sizeof(int))
		*(int *)value = number == (int)number ? (int)number : 0;
	else
		*(int64_t *)value = number;
}

static void write_signed(struct buffer *out, const char *key, int64_t number)
{
	if (number < 0)
		buffer_printf(out, " %s=%" PRId64, key, number);
	else if (number)
		write_number(out, key, number);
}

void message_write(struct buffer *out, const char *date, const struct message_form *form,
		   const void *object)
{
	start_line(out, date);
	message_append(out, form, object);
}

void message_append(struct buffer *out, const struct message_form *form, const void *object)
{
	buffer_append(out, text_of(form->prefix));
	buffer_append_byte(out, ':');
	for (const struct field *field = form->fields; field->key; field++) {
		const void *value = (const char *)object + field->offset;

		switch (field->type) {
		case FIELD_BOOL:
			write_number(out, field->key, *(const bool *)value);
			break;
		case FIELD_INT:
			write_number(out, field->key, *(const int *)value);
			break;
		case FIELD_SIGNED:
			write_signed(out, field->key, load_signed(value, field->size));
			break;
		case FIELD_FLAG:
			write_signed(out, field->key, *(const bool *)value);
			break;
		case FIELD_HEX:
			if (*(const uint64_t *)value)
				buffer_printf(out, " %s=%" PRIx64, field->key,
					      *(const uint64_t *)value);
			break;
		case FIELD_CPUS:
			write_string(out, field->key, cpus_format(value).string);
			break;
		case FIELD_INT64:
			write_number(out, field->key, *(const int64_t *)value);
			break;
		case FIELD_CHARS:
			write_string(out, field->key, value);
			break;
		case FIELD_STRING:
			write_string(out, field->key, *(char *const *)value);
			break;
		case FIELD_NAMED:
			write_string(out, field->key, field->names[*(const int *)value]);
			break;
		}
	}
	buffer_append_byte(out, '\n');
}

bool message_split(struct text line, struct text *date, struct text *body)
{
	const size_t length = strlen(DATE_PATTERN);

	if (!text_skip(&line, "# ") || line.length < length)
		return false;
	for (size_t i = 0; i < length; i++) {
		bool digit = line.bytes[i] >= '0' && line.bytes[i] <= '9';

		if (DATE_PATTERN[i] == '0' ? !digit : line.bytes[i] != DATE_PATTERN[i])
			return false;
	}
	*date = (struct text){ line.bytes, length };
	*body = text_from(line, length);
	return text_skip(body, ": ");
}

static int find_name(const char *const *names, struct text name)
{
	for (int i = 0; names[i]; i++)
		if (text_is(name, names[i]))
			return i;
	return 0;
}

static void set_field(const struct field *field, void *object, struct text text)
{
	void *value = (char *)object + field->offset;
	struct error ignored;
	int64_t number;

	switch (field->type) {
	case FIELD_BOOL:
	case FIELD_FLAG:
		*(bool *)value = text_is(text, "1");
		break;
	case FIELD_INT:
		if (!text_to_int(text, value))
			*(int *)value = -1;
		break;
	case FIELD_SIGNED:
		store_signed(value, field->size, text_to_int64(text, &number) ? number : 0);
		break;
	case FIELD_HEX:
		if (!text_to_hex(text, value))
			*(uint64_t *)value = 0;
		break;
	case FIELD_CPUS:
		if (!text.length || cpus_parse(text, value, &ignored) < 0)
			CPU_ZERO((cpu_set_t *)value);
		break;
	case FIELD_INT64:
		if (!text_to_int64(text, value))
			*(int64_t *)value = -1;
		break;
	case FIELD_CHARS:
		text_copy(text, value, field->size);
		break;
	case FIELD_STRING:
		free(*(char **)value);
		*(char **)value = text.length ? text_duplicate(text) : NULL;
		break;
	case FIELD_NAMED:
		*(int *)value = find_name(field->names, text);
		break;
	}
}

void message_clear(const struct message_form *form, void *object)
{
	for (const struct field *field = form->fields; field->key; field++)
		set_field(field, object, TEXT(""));
}

bool message_read(struct text body, const struct message_form *form, void *object)
{
	struct buffer value = { 0 };

	if (!text_skip(&body, form->prefix) || !text_skip(&body, ":"))
		return false;
	message_clear(form, object);
	for (struct text pair; (pair = text_word(&body)).length;) {
		struct text key = text_cut(&pair, '=');
		const struct field *field = form->fields;

		while (field->key && !text_is(key, field->key))
			field++;
		if (!field->key)
			continue;
		value.length = 0;
		escape_undo(&value, pair);
		set_field(field, object, buffer_text(&value));
	}
	buffer_free(&value);
	return true;
}
