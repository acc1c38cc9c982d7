/*
 * Steps through the records of an excerpt, also while perf is still adding to it.
 */
#pragma once

#include "perf/data/datafile.h"
#include "perf/data/excerpt.h"

/* The caller sets the first two. A record lasts only during its visit. */
struct stream_reader {
	void (*visit)(void *context, const struct record *record);
	void *context;

	int64_t offset;	   /* of the next record */
	int64_t head_end;  /* 0 until a record has followed the head */
	int64_t newest_ns; /* no record before offset is later */
	struct datafile layout;
	struct buffer bytes;
};

/*
 * Visits the next few records, without the records that are outside the excerpt's times. False
 * if there was no whole record. Between two calls the excerpt's end and its until_ns may change.
 */
bool stream_reader_next(struct stream_reader *reader, const struct excerpt *excerpt);

/* Afterwards it can take another excerpt. */
void stream_reader_free(struct stream_reader *reader);
