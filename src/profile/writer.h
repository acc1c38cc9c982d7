/*
 * Writes samples as rows of the profile format. The caller writes the messages around them,
 * but for those about their files.
 */
#pragma once

#include <stdio.h>

#include "profile/file_messages.h"
#include "sys/buffer.h"

/* Columns after the seventh. */
enum {
	COLUMNS_STACK = 1,  /* tid, thread, event, weight, stack */
	COLUMNS_STATE = 2,  /* running, preempted or blocked */
	COLUMNS_DETAIL = 4, /* a tracepoint's payload */
};

struct writer {
	FILE *out; /* borrowed */
	unsigned columns;
	int64_t rows;
	struct buffer pending;
	struct file_messages files;
};

/* The "$" line is written before the first row. */
void writer_init(struct writer *writer, FILE *out, unsigned columns);
int writer_add(struct writer *writer, const struct sample *sample, struct error *error);

/* Flushes the last rows to the stream, and frees the writer. */
int writer_finish(struct writer *writer, struct error *error);
