/*
 * A capture is all that a session's verdicts need, in memory or as a directory of text files.
 * poor-perf-capture(5) has the format. Zeroed, it is empty.
 */
#pragma once

#include <limits.h>

#include "capture/events.h"
#include "capture/machine.h"
#include "capture/manifest.h"

/* The file by which a directory is known to be a capture. */
#define CAPTURE_MANIFEST "manifest"

enum capture_part {
	CAPTURE_STACKS, /* those of the trace's stacks that a breakdown uses */
	CAPTURE_SAMPLES,
	CAPTURE_PARTS,
};

/* Samples with the names of their code. */
struct named_rows {
	struct text profile; /* a mapped file; or empty */
	bool incomplete;     /* naming them failed, so on disk a perf.data stands in for them */
};

struct capture {
	struct manifest manifest;
	struct events trace;
	struct machine machine;
	struct named_rows parts[CAPTURE_PARTS];
};

struct capture_path {
	char string[PATH_MAX + 16];
};

/* In each of these, prefix starts the path of every file: a directory and a slash, as a rule. */

/* Of the perf.data that stands in for a part. Whoever writes the capture writes that first. */
struct capture_path capture_data_path(const char *prefix, enum capture_part part);

int capture_write(const struct capture *capture, const char *prefix, struct error *error);

/* The caller frees the capture after a failure too. */
int capture_read(struct capture *capture, const char *prefix, struct error *error);

/* Whether the open directory is a capture. */
bool capture_is_in(int directory_fd);

void capture_free(struct capture *capture);
