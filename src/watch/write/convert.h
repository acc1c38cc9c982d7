/*
 * The worker's first job: from a take's perf.data files to its rows and its verdicts.
 */
#pragma once

#include <limits.h>

#include "watch/write/job.h"

struct conversion {
	char data_path[PATH_MAX]; /* the recording as one file; empty if there is none */
	struct text rows;	  /* mapped until exit */
};

/* Finds or makes data_path. */
void convert_gather(struct job *job, struct conversion *conversion);

/* The session is judged even when this fails, from whatever there is. */
int convert_job(const struct settings *settings, struct job *job, struct conversion *conversion,
		struct error *error);

/* Prints the perf command, for --dry-run. */
void convert_describe(const struct settings *settings);
