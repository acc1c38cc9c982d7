/*
 * Helpers for Jansson: values from untrusted text and from unknown numbers, and printing.
 * A build without Jansson has only json_require().
 */
#pragma once

#include <stdio.h>

#include "sys/error.h"
#include "sys/text.h"

/* Fails, naming the feature and the library, in a build without Jansson. */
static inline int json_require(const char *feature, struct error *error)
{
#ifdef HAVE_JANSSON
	(void)feature, (void)error;
	return 0;
#else
	return error_set(error, "%s needs the Jansson library, which this build lacks; %s", feature,
			 "install it and run ./configure again");
#endif
}

/*
 * Prints an indented object a member at a time, and its lists an item at a time, so that it need
 * not fit in memory. The caller sets the first two. Each function releases its value.
 */
struct json_writer {
	FILE *out;
	size_t digits; /* of a real number; 0 for the usual */
	bool has_members;
	bool in_list;
};

#ifdef HAVE_JANSSON
#include <jansson.h>

/* A string made safe as display_append() does; null for the empty text, which means unknown. */
json_t *json_text(struct text text);

/* null for a negative number, which means unknown. */
json_t *json_known(int64_t number);

/* Prints value and a newline, and releases it. flags are those of json_dumpf(). */
void json_print(json_t *value, size_t flags, FILE *out);

void json_write_member(struct json_writer *writer, const char *key, json_t *value);
void json_write_item(struct json_writer *writer, const char *list, json_t *value);

/* Also for one that has had no item. */
void json_end_list(struct json_writer *writer, const char *list);
void json_end_object(struct json_writer *writer);
#endif
