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
