/*
 * The columns of a profile, and the spellings that its writer and its reader share.
 */
#pragma once

#include "sys/text.h"

enum column {
	COLUMN_TIME,
	COLUMN_CPU,
	COLUMN_PID,
	COLUMN_COMM,
	COLUMN_PATHNAME,
	COLUMN_ADDR,
	COLUMN_NAME,
	COLUMN_TID,
	COLUMN_THREAD,
	COLUMN_EVENT,
	COLUMN_WEIGHT,
	COLUMN_STACK,
	COLUMN_STATE,
	COLUMN_DETAIL,
	COLUMN_COUNT,
	COLUMN_PLAIN_COUNT = COLUMN_TID,
};

/*
 * A stack is NAME@PATHNAME+0xADDR for each frame, the root first, with '|' between them. PATHNAME
 * is left out where it is that of the frame before.
 */
#define FRAME_SEPARATOR '|'
#define FRAME_INLINED " (inlined)"

extern const char *const column_names[COLUMN_COUNT];

/* By enum sample_state. Ends with NULL. */
extern const char *const state_names[];

/* Whether a field, still escaped, is one of the words for "unknown". */
static inline bool column_is_unknown(struct text field)
{
	if (!field.length)
		return true;
	if (field.bytes[0] == '<')
		return text_is(field, "<no maps>") || text_is(field, "<nokernel>");
	return text_is(field, "-") || text_is(field, "??");
}
