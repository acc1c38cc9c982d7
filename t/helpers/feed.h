/*
 * For unit tests and fuzzers: feeds bytes from memory to any of the readers, in chunks of random
 * size, and writes the samples as rows with every column.
 */
#pragma once

#include <stdlib.h>

#include "input/decode.h"
#include "input/folded.h"
#include "perf/script/text.h"
#include "profile/reader.h"
#include "profile/writer.h"
#include "tally/stacks.h"
#include "ui/log.h"

#define ALL_COLUMNS (COLUMNS_STACK | COLUMNS_STATE | COLUMNS_DETAIL)

enum feed_kind { FEED_SCRIPT, FEED_PROFILE, FEED_FOLDED };

struct feed {
	struct text rest;
	size_t largest_chunk; /* 0 for no limit */
	unsigned seed;
};

/* What a reader made of its input. */
struct feed_output {
	int result;
	int64_t rejected;
	int64_t lost_samples;
	char *rows;
	size_t length;
	struct writer writer;
	struct stacks stacks;
};

static inline ssize_t feed_read(void *context, char *bytes, size_t size, struct error *error)
{
	struct feed *feed = context;

	(void)error;
	if (feed->largest_chunk)
		size = 1 + (size_t)rand_r(&feed->seed) % feed->largest_chunk;
	if (size > feed->rest.length)
		size = feed->rest.length;
	if (!size)
		return 0;
	memcpy(bytes, feed->rest.bytes, size);
	feed->rest = (struct text){ feed->rest.bytes + size, feed->rest.length - size };
	return (ssize_t)size;
}

static inline void feed_ignore_log(enum log_level level, struct text line)
{
	(void)level, (void)line;
}

static inline int feed_into(enum feed_kind kind, struct feed feed, const struct sink *sink,
			    struct feed_output *output)
{
	struct session_list sessions = { 0 };
	struct row_parser rows = { 0 };
	struct lines lines;
	struct error error;
	int result;

	log_redirect(feed_ignore_log);
	lines_init(&lines, "feed", (struct stream){ .read = feed_read, .context = &feed });
	result = decode_input(&lines, &gzip_codec, &error);
	if (result >= 0 && kind == FEED_PROFILE)
		result = reader_read(&lines, &rows, &sessions, sink, &error);
	else if (result >= 0 && kind == FEED_FOLDED)
		result = folded_read(&lines, FOLDED_ROOT_GUESSED, &sessions, sink, &error);
	else if (result >= 0)
		result = script_text_read(&lines, session_list_current(&sessions), sink, &error);
	output->rejected = lines.rejected;
	output->lost_samples = sessions.count ? sessions.sessions[0]->lost_samples : 0;
	lines_free(&lines);
	row_parser_free(&rows);
	session_list_free(&sessions);
	return result < 0 ? -1 : 0;
}

static inline int feed_write_sample(void *state, const struct sample *sample, struct error *error)
{
	struct feed_output *output = state;

	stacks_add(&output->stacks, sample);
	return writer_add(&output->writer, sample, error);
}

/* The caller frees its rows. */
static inline struct feed_output feed_to_rows(enum feed_kind kind, struct feed feed)
{
	struct feed_output output = { .stacks.options = FOLD_TID | FOLD_MARK_KERNEL |
							FOLD_MARK_JIT | FOLD_FILES };
	FILE *out = open_memstream(&output.rows, &output.length);
	struct error error;

	writer_init(&output.writer, out, ALL_COLUMNS);
	output.result =
		feed_into(kind, feed,
			  &(struct sink){ .sample = feed_write_sample, .state = &output }, &output);
	writer_finish(&output.writer, &error);
	stacks_free(&output.stacks);
	fclose(out);
	return output;
}

static inline struct text feed_rows(const struct feed_output *output)
{
	return (struct text){ output->rows, output->length };
}

static inline bool feed_outputs_equal(const struct feed_output *a, const struct feed_output *b)
{
	return a->result == b->result && a->rejected == b->rejected &&
	       a->lost_samples == b->lost_samples && text_equal(feed_rows(a), feed_rows(b));
}
