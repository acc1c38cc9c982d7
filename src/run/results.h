/*
 * The private directory that a run leaves behind. It is always new or empty at the start, so no
 * earlier result is ever overwritten.
 */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "sys/error.h"
#include "sys/text.h"

#define RESULTS_PARENT "results"
#define RESULTS_DATA "perf.data"
#define RESULTS_PROFILE "profile.txt"
#define RESULTS_PAGE "index.html"
#define RESULTS_THREADS "processed"
#define RESULTS_EVENTS "events"
#define RESULTS_LOGS "out"
#define RESULTS_STDOUT RESULTS_LOGS "/stdout.log"
#define RESULTS_STDERR RESULTS_LOGS "/stderr.log"

/* Returned by value: results_path().string lives to the end of the statement. */
struct path {
	char string[PATH_MAX];
};

struct results {
	char directory[PATH_MAX - 2 * NAME_MAX];
	bool named_by_user;
	bool made, made_parent;
};

/* Chooses output, or if that is NULL a name under results/ from the time, host and command. */
int results_name(struct results *results, const char *output, struct text command,
		 struct error *error);

/* Makes the directory, under a numbered name if the chosen one has been taken. */
int results_create(struct results *results, struct error *error);
int results_make_directory(const struct results *results, const char *name, struct error *error);

/* Removes a directory in which nothing was recorded. */
void results_discard(const struct results *results);

struct path results_path(const struct results *results, const char *format, ...) PRINTF_LIKE(2);

/* A stream on a new private file, for file_finish() to close. */
FILE *results_open(const struct path *path, struct error *error);

/* Untrusted text as a short part of a file's name: harmless in a path, a shell and a URL. */
struct path results_plain_name(struct text text);
