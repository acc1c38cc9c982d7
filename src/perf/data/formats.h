/*
 * The text in which the kernel describes a tracepoint's payload, as tracefs and perf.data hold it.
 */
#pragma once

#include "sys/text.h"

struct format_text {
	struct text name;
	int id;
	struct text lines; /* from its first field on */
};

struct format_field {
	struct text type; /* "char", "__data_loc char[]" */
	struct text name;
	bool is_array;
	int offset;
	int size;
};

/* Steps to the next format that lies anywhere in the bytes. */
bool format_next(struct text *bytes, struct format_text *format);

/* Steps through a format's lines. After the last field they start with "print fmt:". */
bool format_next_field(struct text *lines, struct format_field *field);

/* False if the format has no such field. */
bool format_find_field(struct text lines, const char *name, struct format_field *field);

/* The part of a payload that holds the field. */
struct text format_field_bytes(struct text payload, int offset, int size);

/* Of 4 or 8 bytes: a long or a pointer has the kernel's size, which need not be ours. */
int64_t format_number(struct text bytes);
