#include "perf/names/masks.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

#include "perf/data/formats.h"

#define HIDDEN_BLANK '\x1e'
#define HIDDEN_LINE_END '\x1f'
#define ADDRESS_DIGITS 16
#define MOST_STRINGS 16

/* An array; or a word that gives a length and a distance, from the start or from its own end. */
enum string_kind { STRING_NONE, STRING_ARRAY, STRING_FROM_START, STRING_FROM_HERE };

struct string_places {
	size_t count;
	struct string_place {
		enum string_kind kind;
		size_t offset, size;
	} places[MOST_STRINGS];
};

bool masks_is_plain(struct text name)
{
	for (size_t i = 0; i < name.length; i++)
		if (!isalpha((unsigned char)name.bytes[i]) &&
		    (!i || !strchr("0123456789_./:+-", name.bytes[i])))
			return false;
	return name.length && !text_ends_with(name, ":");
}

/* Go's names have blanks, but none that could be the padding of an address. */
static bool has_plain_blanks(struct text names)
{
	for (const char *at = names.bytes;
	     (at = memchr(at, ' ', (size_t)(text_end(names) - at)));) {
		bool is_first = at == names.bytes || !at[-1];
		struct text next = text_between(++at, text_end(names));
		uint64_t unused;

		next.length = MIN(next.length, ADDRESS_DIGITS);
		if (is_first || text_starts_with(next, " ") || text_to_hex(next, &unused))
			return false;
	}
	return true;
}

/* perf demangles OCaml's "$0a" to a line end, and calls a deferred stack "(cookie)". */
bool masks_symbols_are_plain(struct text names)
{
	return !names.length || (!text_contains(names, "\n") && !text_contains(names, "\t") &&
				 has_plain_blanks(names) && !text_contains(names, "$0a") &&
				 !text_contains(names, "$0A") && !text_contains(names, "(cookie)"));
}

void masks_hide_thread(struct masks *masks, struct text name, struct buffer *out)
{
	if (masks_is_plain(name))
		buffer_append(out, name);
	else
		buffer_printf(out, "%%%u", hashmap_add(&masks->threads, name));
}

struct text masks_show_thread(const struct masks *masks, struct text printed)
{
	struct text digits = printed;
	int index;

	if (text_skip(&digits, "%") && text_to_int(digits, &index) &&
	    (size_t)index < masks->threads.count)
		return hashmap_key(&masks->threads, (size_t)index);
	return printed;
}

/* Bytes that are printed in hex are no string, whatever their type. */
static enum string_kind string_kind_of(const struct format_field *field, struct text print_format)
{
	char *as_string = memory_format("str(%.*s)", TEXT_ARGS(field->name));
	char *as_bytes = memory_format("(REC->%.*s, ", TEXT_ARGS(field->name));
	enum string_kind kind = STRING_NONE;

	if (text_ends_with(field->type, "_loc char[]") && text_contains(print_format, as_string))
		kind = text_starts_with(field->type, "__rel") ? STRING_FROM_HERE :
								STRING_FROM_START;
	else if (text_is(field->type, "char") || text_is(field->type, "const char"))
		kind = field->is_array && !text_contains(print_format, as_bytes) ? STRING_ARRAY :
										   STRING_NONE;
	free(as_string);
	free(as_bytes);
	return kind;
}

void masks_learn_formats(struct masks *masks, struct text bytes)
{
	masks->tracepoints.value_size = sizeof(struct string_places);
	for (struct format_text format; format_next(&bytes, &format);) {
		const uint16_t id = (uint16_t)format.id;
		struct string_places strings = { 0 };
		struct text rest = format.lines, print_format;
		struct format_field field;

		while (format_next_field(&rest, &field))
			;
		print_format = text_cut(&rest, '\n');
		while (strings.count < MOST_STRINGS && format_next_field(&format.lines, &field)) {
			strings.places[strings.count] =
				(struct string_place){ string_kind_of(&field, print_format),
						       (size_t)field.offset, (size_t)field.size };
			strings.count += strings.places[strings.count].kind != STRING_NONE;
		}
		if (strings.count)
			*(struct string_places *)hashmap_entry(&masks->tracepoints,
							       HASHMAP_KEY(id)) = strings;
	}
}

static bool hide_string(struct string_place place, char *payload, size_t length)
{
	bool changed = false;
	uint32_t word;

	if (place.kind != STRING_ARRAY && place.offset + sizeof(word) <= length) {
		memcpy(&word, payload + place.offset, sizeof(word));
		place.offset = (word & UINT16_MAX) +
			       (place.kind == STRING_FROM_HERE ? place.offset + sizeof(word) : 0);
		place.size = word >> 16;
	} else if (!place.size) {
		place.size = length;
	}
	for (size_t i = place.offset; i < MIN(length, place.offset + place.size) && payload[i];
	     i++) {
		char byte = payload[i];

		if (byte == HIDDEN_BLANK || byte == HIDDEN_LINE_END)
			payload[i] = '?';
		else if (byte == ' ' || byte == '\n')
			payload[i] = byte == ' ' ? HIDDEN_BLANK : HIDDEN_LINE_END;
		changed |= payload[i] != byte;
	}
	return changed;
}

/* A payload starts with its tracepoint's id. */
bool masks_hide_payload(const struct masks *masks, char *payload, size_t length)
{
	uint32_t index = hashmap_find(&masks->tracepoints,
				      (struct text){ payload, MIN(length, sizeof(uint16_t)) });
	const struct string_places *strings =
		index == HASHMAP_ABSENT ? NULL : hashmap_value(&masks->tracepoints, index);
	bool changed = false;

	for (size_t i = 0; strings && i < strings->count; i++)
		changed |= hide_string(strings->places[i], payload, length);
	return changed;
}

struct text masks_show_payload(struct text printed, struct buffer *room)
{
	room->length = 0;
	buffer_append(room, printed);
	for (size_t i = 0; i < room->length; i++)
		if (room->bytes[i] == HIDDEN_BLANK || room->bytes[i] == HIDDEN_LINE_END)
			room->bytes[i] = room->bytes[i] == HIDDEN_BLANK ? ' ' : '\n';
	return room->length ? buffer_text(room) : printed;
}

void masks_free(struct masks *masks)
{
	hashmap_free(&masks->threads);
	hashmap_free(&masks->tracepoints);
}
