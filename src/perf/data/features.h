/*
 * The features of a perf.data: what perf adds after the records, and a copy must carry over.
 */
#pragma once

#include <stdio.h>

#include "perf/data/datafile.h"

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_HOSTNAME,
	FEATURE_OSRELEASE,
	FEATURE_EVENT_DESC = 12,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_CLOCK_DATA = 29,
};

/* Whether more records are in files beside it, as perf record --threads writes them. */
bool datafile_heads_directory(const struct datafile *file);

/* All that follows the records, where perf keeps the formats of tracepoints among much else. */
struct text datafile_features(const struct datafile *file);

/* One of them; empty if it is not there. */
struct text datafile_feature(const struct datafile *file, enum feature feature);

/* The sample_type of the event that perf prints under that name; 0 if the file does not say. */
uint64_t datafile_sample_type_of(const struct datafile *file, struct text event);

/* Writes a file with the events and features of model, and the records that put_data writes. */
int datafile_write(const struct datafile *model, FILE *stream,
		   int (*put_data)(void *context, struct error *error), void *context,
		   struct error *error);
