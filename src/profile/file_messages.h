/*
 * The messages that say which build of a file ran, and where its unnamed functions lie. A "file"
 * message holds for the rows after it, until the next one of that path or the end of the session.
 */
#pragma once

#include "profile/sample.h"
#include "symbols/symbols.h"
#include "sys/clock.h"

/* Zeroed, it has written none. */
struct file_messages {
	struct label date;
	struct hashmap by_path;
	struct hashmap written; /* builds, and functions of them */
	int64_t rows;
};

/* Appends what must stand before the row of this sample, of whose frames the row has depth. */
void file_messages_add(struct file_messages *messages, const struct sample *sample, size_t depth,
		       struct buffer *out);

/* Appends one for each build with unnamed code that no row had, but a verdict may have. */
void file_messages_add_rest(struct file_messages *messages, const struct symbols *symbols,
			    struct buffer *out);

void file_messages_free(struct file_messages *messages);

/* What the messages so far say. The caller sets the first two. */
struct file_index {
	struct symbols *symbols;
	bool told_only; /* no file on this machine is looked at */
	struct hashmap by_path;
	uint64_t changes;
	int64_t wall_ns; /* of the session; 0 or less if unknown */
};

/* False if body is no such message. */
bool file_index_read(struct file_index *index, struct text body);

/* NULL unless a message told of the path. */
struct build *file_index_told(const struct file_index *index, struct text path);

/* That, or else the file that is there now. NULL if the path is not a file's. */
struct build *file_index_find(struct file_index *index, struct text path);

/* At the end of a session or of an input. */
void file_index_clear(struct file_index *index);
