/*
 * A view turns samples into something to read. A new one is a file and a row in views.c.
 */
#pragma once

#include <popt.h>
#include <stdio.h>

#include "profile/filter.h"
#include "profile/sample.h"
#include "profile/session.h"

/* What a view is given. Other commands fill one in to use a view on their own profile. */
struct report {
	const char *const *inputs; /* ends with NULL; "-" is standard input */
	struct filter filter;
	const char *event; /* the one to show, or NULL for the first */
	const char *perf;
	const char *sysroot;
	bool strict;
	bool inlined; /* ask perf for inlined frames */
	FILE *out;

	/* A view may set these in a copy, before it reads. */
	bool allows_no_samples; /* if the input is a profile */
	bool all_events;	/* the sink keeps unlike events apart itself */
	bool leaves_only;	/* the sink has no use for stacks, which spares perf some work */
	bool perf_only;		/* refuse profiles and folded stacks */
};

struct view {
	const char *name;
	const char *summary;
	const struct poptOption *options; /* its own, bound to settings in its file; or NULL */
	bool binary;			  /* refused on a terminal */
	bool shows_empty_sessions;	  /* input with sessions and no samples is no error */
	bool leaves_only;		  /* has no use for stacks */
	int (*show)(const struct report *report, struct error *error);
};

/*
 * Reads every input, whatever its kind, and gives sink the samples of one event that pass the
 * filter; having none is an error. The caller frees sessions, which afterwards holds them all;
 * filter_keeps_session() picks from it. What was lost or could not be read is warned about.
 */
int report_read(const struct report *report, const struct sink *sink, struct session_list *sessions,
		struct error *error);

/* Prints the perf commands that report_read() would run. */
int report_dry_run(const struct report *report, struct error *error);

extern const struct view view_top, view_sessions, view_why, view_folded, view_flame, view_html,
	view_diff, view_speedscope, view_pprof;

/* The views of this build. Ends with NULL. */
extern const struct view *const views[];
