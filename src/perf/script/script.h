/*
 * Reads a perf.data file by running perf script on a checked copy, and hands its samples to a sink.
 */
#pragma once

#include "perf/names/names.h"
#include "sys/args.h"

struct script_plan {
	const char *perf; /* the value of --perf, or NULL */
	const char *data_path;
	bool stacks;
	bool inlined;
	bool no_payloads;    /* of tracepoints, which can hold any task's name */
	bool strict;	     /* a line that cannot be read is an error, not a warning */
	bool shows_progress; /* on a terminal */
	bool switches;	     /* script_read() sets this if the sink wants task events */
	const char *name;    /* for messages, if not data_path */
	struct names_plan names;
};

/* The command that script_read() runs, for --dry-run. */
void script_args(const struct script_plan *plan, struct args *args);

/*
 * Adds to the samples and lost_samples of session, which each sample points to. A recording
 * without samples is no failure here; a perf that fails or hangs is.
 */
int script_read(const struct script_plan *plan, struct session *session, const struct sink *sink,
		struct error *error);
