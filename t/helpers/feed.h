/*
 * For unit tests and fuzzers: bytes in memory as an input that comes in chunks of any size, and
 * any of the readers from such an input to rows with every column.
 */
#pragma once

#include <stdlib.h>

#include "analysis/stacks.h"
#include "input/decode.h"
#include "input/folded.h"
#include "perf/script/text.h"
#include "profile/reader.h"
#include "profile/writer.h"
#include "ui/log.h"

#define ALL_COLUMNS (COLUMNS_STACK | COLUMNS_STATE | COLUMNS_DETAIL)

enum feed_kind { FEED_SCRIPT, FEED_PROFILE, FEED_FOLDED };

struct feed {
	struct text rest;
	size_t largest_chunk; /* 0 for no limit */
	unsigned seed;
};

/* All that came of an input. */
struct postprocess {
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
			    struct postprocess *postprocess)
{
	struct session_list sessions = { 0 };
	struct row_parser rows = { 0 };
	struct lines input;
	struct error error;
	int result;

	log_redirect(feed_ignore_log);
	lines_init(&input, "feed", (struct stream){ .read = feed_read, .context = &feed });
	result = decode_input(&input, &error);
	if (result >= 0 && kind == FEED_PROFILE)
		result = reader_read(&input, &rows, &sessions, sink, &error);
	else if (result >= 0)
		result = (kind == FEED_SCRIPT ? script_text_read : folded_read)(
			&input, session_list_current(&sessions), sink, &error);
	postprocess->rejected = input.rejected;
	postprocess->lost_samples = sessions.count ? sessions.sessions[0]->lost_samples : 0;
	lines_free(&input);
	row_parser_free(&rows);
	session_list_free(&sessions);
	return result < 0 ? -1 : 0;
}

static inline int postprocess_sample(void *state, const struct sample *sample, struct error *error)
{
	struct postprocess *postprocess = state;

	stacks_add(&postprocess->stacks, sample);
	return writer_add(&postprocess->writer, sample, error);
}

/* The caller frees its rows. */
static inline struct postprocess feed_digest(enum feed_kind kind, struct feed feed)
{
	struct postprocess postprocess = { .stacks.options = FOLD_TID | FOLD_MARK_KERNEL |
							     FOLD_MARK_JIT | FOLD_FILES };
	FILE *out = open_memstream(&postprocess.rows, &postprocess.length);
	struct error error;

	writer_init(&postprocess.writer, out, ALL_COLUMNS);
	postprocess.result = feed_into(
		kind, feed, &(struct sink){ .sample = postprocess_sample, .state = &postprocess },
		&postprocess);
	writer_finish(&postprocess.writer, &error);
	stacks_free(&postprocess.stacks);
	fclose(out);
	return postprocess;
}

static inline struct text postprocess_rows(const struct postprocess *postprocess)
{
	return (struct text){ postprocess->rows, postprocess->length };
}

static inline bool postprocess_equal(const struct postprocess *a, const struct postprocess *b)
{
	return a->result == b->result && a->rejected == b->rejected &&
	       a->lost_samples == b->lost_samples &&
	       text_equal(postprocess_rows(a), postprocess_rows(b));
}
