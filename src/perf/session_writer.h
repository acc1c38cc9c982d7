/*
 * Turns samples into one session of a profile: head, rows and tail.
 *
 * Samples go to a sink of the caller's, which passes those that are to be rows to
 * session_writer_add(). After session_writer_init() there are two ways to go on:
 *
 *   streamed   begin(), the samples, end(): for a head that is known at the start.
 *              Without begin(), nothing is written.
 *   spooled    begin_spool(), the samples, end_spool(), assemble(), free(): for a head that depends
 *              on the rows, and a session that must be written in one piece. Without a spool, the
 *              session has no rows.
 */
#pragma once

#include "perf/script/script.h"
#include "profile/writer.h"

enum { SESSION_HEAD, SESSION_ROWS, SESSION_TAIL, SESSION_PARTS };

struct session_writer {
	struct session *session;
	struct symbols *symbols;
	struct writer rows;
	const char *path;

	/* Of a spooled session. */
	struct buffer head, tail;
	struct text mapped_rows;
};

void session_writer_init(struct session_writer *writer, struct session *session,
			 struct symbols *symbols, unsigned columns);
int session_writer_add(struct session_writer *writer, const struct sample *row,
		       struct error *error);

/* Writes the head to out, a stream for file_finish(). path names it in errors, and is borrowed. */
void session_writer_begin(struct session_writer *writer, FILE *out, const char *path);

/* Writes whole message lines after what has been written so far. */
void session_writer_add_messages(struct session_writer *writer, struct text lines);

/* Runs perf script on the recording, which we have just made. */
int session_writer_read(struct session_writer *writer, const struct script_plan *script,
			const struct sink *sink, struct error *error);

/*
 * Writes the tail, closes the stream, and frees the writer. result and error are those of the work
 * so far; the first failure is kept, and noted in the session.
 */
int session_writer_end(struct session_writer *writer, int result, struct error *error);

/* Has the rows go to a temporary file in the directory of the path beside, or else in $TMPDIR. */
int session_writer_begin_spool(struct session_writer *writer, const char *beside,
			       struct error *error);

/* result and error are those of the work so far. Rows that came before a failure are kept. */
int session_writer_end_spool(struct session_writer *writer, int result, struct error *error);

/*
 * Fills parts with the whole session, valid until the writer is freed. The message lines in before
 * and after stand around the rows. end_date is the date of the last lines.
 */
void session_writer_assemble(struct session_writer *writer, struct text before, struct text after,
			     const char *end_date, struct text parts[SESSION_PARTS]);

void session_writer_free(struct session_writer *writer);

/* Appends a line for each thing that the names and stacks that were read lack, and for a limit. */
void session_writer_describe_gaps(const struct session_writer *writer, struct buffer *lines);
