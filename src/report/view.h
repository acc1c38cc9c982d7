/*
 * A view turns samples into something to read. A new one is a file and a row in views.c.
 */
#pragma once

#include <popt.h>
#include <stdio.h>

#include "profile/sample.h"
#include "profile/session.h"
#include "report/filter.h"

/* What a view is given. Other commands fill one in to use a view on their own profile. */
struct report {
	const char *const *inputs; /* ends with NULL; "-" is standard input */
	struct filter filter;
	const char *perf;
	const char *sysroot;
	bool strict;
	FILE *out;
};

struct view {
	const char *name;
	const char *summary;
	const struct poptOption *options; /* its own, bound to settings in its file; or NULL */
	bool binary;			  /* refused on a terminal */
	bool shows_empty_sessions;	  /* input with sessions and no samples is no error */
	int (*show)(const struct report *report, struct error *error);
};

/*
 * Reads every input, whatever its kind, and gives sink the samples that pass the filter. The
 * caller frees sessions, which afterwards holds them all; filter_keeps_session() picks from it.
 */
int report_read(const struct report *report, const struct sink *sink, struct session_list *sessions,
		struct error *error);

extern const struct view view_top, view_sessions, view_why, view_folded, view_flame, view_html,
	view_diff, view_speedscope, view_pprof;

/* The views of this build. Ends with NULL. */
extern const struct view *const views[];
