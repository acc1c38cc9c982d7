/*
 * What to read: the inputs, which of their samples, and how. It owns nothing, and may be copied.
 */
#pragma once

#include "input/folded.h"
#include "profile/blindness.h"
#include "symbols/elf_files.h"

struct input_spec {
	const char *const *paths; /* ends with NULL; "-" is standard input */
	struct filter filter;
	const char *event; /* the one to keep, or NULL for the first */
	const char *perf;
	struct symbol_places places;
	enum folded_root folded_root;
	bool strict;
	bool inlined;		/* ask perf for inlined frames */
	bool allows_no_samples; /* in a profile, whose sessions are worth showing without any */
	bool all_events;	/* the sink keeps different events apart itself */
	bool leaves_only;	/* the sink needs no stacks, which spares perf some work */
	bool all_builds;	/* the sink needs the build of every frame, for its source line */
	bool perf_only;		/* refuse profiles and folded stacks */
	bool hides_progress;
	struct blindness *blindness; /* if set, it gets the blind spans */
	struct cycle_list *cycles;   /* likewise, the watched threads' figures */
	struct watched_time *watched;
	struct gate *gate; /* likewise, from whoever gives the sessions their verdicts */

	/* If set, the sink wants stalls, and a trace of the scheduler gives those that pass this.
	 */
	const struct filter *imports;
	bool imports_timelines;
	bool imports_only_wakeups; /* a trace without those gives its samples instead */

	/* If set, it gets the lines of a capture's session, and the sink gets nothing of those. */
	int (*copy_session)(void *context, const struct text *parts, size_t count,
			    struct error *error);
	void *copy_context;
};
