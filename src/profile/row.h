/*
 * One row of a profile as a sample, by the columns that the last "$" line declared.
 */
#pragma once

#include "profile/columns.h"
#include "profile/frame.h"
#include "profile/symbols.h"
#include "sys/buffer.h"

#define ROW_FIELD_LIMIT 64

struct row_parser {
	struct symbols *symbols; /* names the user frames that the row does not; or NULL */
	bool leaves_only;	 /* pass over stacks */
	size_t field_count;
	uint8_t positions[COLUMN_COUNT]; /* ROW_FIELD_LIMIT for a column that is absent */
	bool plain;			 /* just the seven columns, in their order */
	bool guessed;			 /* from a row, for want of a "$" line */
	bool escaped;			 /* the present row holds a backslash */
	struct buffer unescaped;
	struct frame_room stack;
	struct frame leaf;
	struct hashmap sites; /* what each "comm;pathname;addr;name" seen so far came to */
	size_t site_bytes;
};

/* Expects the seven columns from here on. A zeroed parser needs this first. */
void row_expect_plain(struct row_parser *parser);

/* Expects the columns of a "$" line from here on. False if line is something else. */
bool row_expect(struct row_parser *parser, struct text line);

/* Sets all but the session; valid until the next call. Returns NULL, or what is wrong. */
const char *row_parse(struct row_parser *parser, struct text line, struct sample *sample);

void row_parser_free(struct row_parser *parser);
