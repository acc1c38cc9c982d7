/*
 * What a view is, and what views have in common. A new one is a file in one of the folders here,
 * and a row in the table in cli/report.c.
 */
#pragma once

#include <popt.h>
#include <stdio.h>

#include "input/read.h"

#define WEIGHT_OPTION(flag)                                                                        \
	{                                                                                          \
		"weight", 0, POPT_ARG_NONE, flag, 0,                                               \
			"add up the samples' weights, not their number", NULL                      \
	}

/* The sessions that pass the filter, in sum. */
struct view_origin {
	size_t sessions;
	char host[256];	 /* empty unless they have the same */
	char first[256]; /* its date, or else its file */
	int64_t lost_samples;
};

struct view_context {
	struct input_spec input;   /* a view may adjust it before it reads */
	struct view_origin origin; /* filled in by view_read() */
	FILE *out;
};

struct view {
	const char *name;
	const char *summary;
	const struct poptOption *options; /* its own, bound to settings in its file; or NULL */
	bool binary;			  /* refused on a terminal */
	bool shows_empty_sessions;	  /* input with sessions and no samples is no error */
	bool shows_stalls;		  /* it has the options that choose them, and --fail */
	bool leaves_only;		  /* needs no stacks */
	int (*show)(struct view_context *context, struct error *error);
};

/* Reads the input, and calls add() for each sample that it selects. */
int view_read(struct view_context *context,
	      int (*add)(void *state, const struct sample *sample, struct error *error),
	      void *state, struct error *error);

/* Reads the input, and calls add() for each session, with its verdicts. It may print at once. */
int view_read_sessions(struct view_context *context,
		       int (*add)(void *state, struct session *session, struct error *error),
		       void *state, struct error *error);

/* Appends where the samples come from, and how many were lost: "web1, 2026-03-02 08:15:40". */
void view_describe_origin(const struct view_context *context, struct buffer *out);

#define VIEW_EXPORT_MOST_MIB 512

/* An export keeps all its samples until the end. Fails if they have come to take too much. */
static inline int view_check_export(size_t bytes, struct error *error)
{
	if (bytes >> 20 < VIEW_EXPORT_MOST_MIB)
		return 0;
	return error_set(error, "an export holds at most %d MiB of samples and stacks; %s",
			 VIEW_EXPORT_MOST_MIB,
			 "choose fewer with --session, --since or --cpu, or use report folded");
}

/* The value of --limit, or SIZE_MAX if string is NULL. */
int view_parse_limit(const char *string, size_t *limit, struct error *error);
