/*
 * The directory where recordings are kept: those of --keep, and those that could not become a
 * session. Each is a few entries whose names start alike. The oldest recordings go when they
 * outgrow the limit; other files there are never touched.
 */
#pragma once

#include "supervisor/record/job.h"
#include "supervisor/settings.h"

/* Leaves room for a suffix. */
#define KEPT_NAME_BYTES (PATH_MAX - 32)

/* Makes the directory of --keep if need be, and checks that it can be written. */
int keep_prepare(const char *directory, struct error *error);

/* Gives a new recording its name: a path, to which each of its entries adds a suffix. */
int keep_name(const struct settings *settings, char name[KEPT_NAME_BYTES], struct error *error);

/* Whether the job has a trace or samples. */
bool keep_is_possible(const struct job *job);

/* Keeps the job's files as perf wrote them, and sets kept->data unless that has been set. */
int keep_perf_files(const struct job *job, const char *name, struct kept_paths *kept,
		    struct error *error);

/* Removes a file, or a capture with its files. */
void keep_remove(const char *path);

/* Drops the oldest recordings beyond --keep-size, but never the one of that name. */
void keep_trim(const struct settings *settings, const char *name);

/* Adds where the recording is kept to the error. */
void keep_advise(const struct kept_paths *kept, struct error *error);
