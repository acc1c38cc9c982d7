/*
 * The "# DATE: ..." lines of a profile. Those that carry facts read "PREFIX: key=value ...", and
 * one table of fields both writes such a message from a struct and reads it back.
 */
#pragma once

#include <stddef.h>

#include "sys/buffer.h"

/* A negative number and an empty string are unknown, and are left out of the message. */
enum field_type {
	FIELD_BOOL,
	FIELD_INT,
	FIELD_INT64,
	FIELD_SIGNED, /* of 16, 32 or 64 bits, and may be negative; 0 is left out instead */
	FIELD_FLAG,   /* a bool that is left out if false */
	FIELD_HEX,    /* a uint64_t; 0 is left out */
	FIELD_CPUS,   /* a cpu_set_t */
	FIELD_CHARS,  /* an array */
	FIELD_STRING, /* a char * on the heap, or NULL */
	FIELD_NAMED,  /* an enum, written as one of names */
};

struct field {
	const char *key;
	enum field_type type : 8; /* packed, since the tables of a small build have hundreds */
	unsigned size : 24;
	unsigned offset;
	const char *const *names; /* ends with NULL; the first stands for unknown */
};

#define FIELD(key_, type_, owner, member)                                                          \
	.key = (key_), .type = (type_), .offset = offsetof(owner, member),                         \
	.size = sizeof(((owner *)0)->member)

struct message_form {
	const char *prefix;
	const struct field *fields; /* ends with a zeroed one */
};

/* Appends a whole line whose body is plain words; control bytes in them are escaped. */
void message_say(struct buffer *out, const char *date, const char *format, ...) PRINTF_LIKE(3);

/* Appends a whole line that describes object. */
void message_write(struct buffer *out, const char *date, const struct message_form *form,
		   const void *object);

/* The same without a date, for files other than profiles. message_read() takes the whole line. */
void message_append(struct buffer *out, const struct message_form *form, const void *object);

/* Splits a line into its date and body. False if it is not a message. */
bool message_split(struct text line, struct text *date, struct text *body);

/*
 * If body has the form's prefix, sets every field of object: to unknown where its key is missing
 * or its value unreadable. Keys of later releases are ignored. Earlier strings are freed.
 */
bool message_read(struct text body, const struct message_form *form, void *object);

/* Makes every field of object unknown, and frees its strings. */
void message_clear(const struct message_form *form, void *object);
