/*
 * The worker's second step: from a job's perf.data files to its rows and its verdicts.
 */
#pragma once

#include "perf/session_writer.h"
#include "supervisor/record/job.h"
#include "supervisor/settings.h"

/* Makes one perf.data of the job's files, and returns its path; empty if there is none. */
struct job_path convert_gather(const struct settings *settings, const struct job *job);

/* Spools the rows in writer. The session is judged even when this fails, from whatever there is. */
int convert_job(const struct settings *settings, struct job *job, const char *data_path,
		struct session_writer *writer, struct error *error);

/* Prints the perf command, for --dry-run. */
void convert_describe(const struct settings *settings);
