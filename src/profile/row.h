/*
 * Parses one row of a profile into a sample, by the columns that the last "$" line declared.
 */
#pragma once

#include "profile/columns.h"
#include "profile/file_messages.h"
#include "profile/frame.h"
#include "sys/buffer.h"

#define ROW_FIELD_LIMIT 64

struct row_parser {
	struct file_index files; /* with symbols, it resolves frames that have no name */
	bool leaves_only;	 /* skip stacks */
	bool all_builds;	 /* look up the build of a named caller too */
	size_t field_count;
	uint8_t positions[COLUMN_COUNT]; /* ROW_FIELD_LIMIT for a column that is absent */
	bool plain;			 /* just the seven columns, in their order */
	bool guessed;			 /* from a row, as there was no "$" line */
	bool escaped;			 /* the current row holds a backslash */
	struct buffer unescaped;
	struct frame_array stack;
	struct frame leaf;
	struct hashmap sites; /* caches each "comm;pathname;addr;name", parsed */
	uint32_t site_count;
};

/* Expects the seven columns from here on. A zeroed parser needs this first. */
void row_expect_plain(struct row_parser *parser);

/* Expects the columns of a "$" line from here on. False if line is something else. */
bool row_expect(struct row_parser *parser, struct text line);

/* Sets all but the session; valid until the next call. Returns NULL, or what is wrong. */
const char *row_parse(struct row_parser *parser, struct text line, struct sample *sample);

/* Makes parsing the next lines faster. Returns after how many of them it is due again. */
size_t row_prefetch(const struct row_parser *parser, struct text unread);

/* Empties its symbols, which must be in no index of files. */
void row_parser_forget_builds(struct row_parser *parser);

void row_parser_free(struct row_parser *parser);
