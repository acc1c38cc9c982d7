/*
 * Helpers for Jansson: values from untrusted text and from unknown numbers, and printing.
 * A build without Jansson has only json_require().
 */
#pragma once

#include <stdio.h>

#include "sys/error.h"
#include "sys/text.h"

/* Fails, naming the feature and the library, in a build without Jansson. */
int json_require(const char *feature, struct error *error);

#ifdef HAVE_JANSSON
#include <jansson.h>

/* A string made safe as display_append() does; null for the empty text, which means unknown. */
json_t *json_text(struct text text);

/* null for a negative number, which means unknown. */
json_t *json_known(int64_t number);

/* Prints value and a newline, and releases it. flags are those of json_dumpf(). */
void json_print(json_t *value, size_t flags, FILE *out);
#endif
