/*
 * The perf script command that reads a recording.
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

/* cache is a build-id cache to use in place of the user's, or "". */
void script_args(const struct script_plan *plan, const char *cache, bool chooses_fields,
		 struct args *args);

/* Prints the command that script_read() runs, for --dry-run. */
void script_print_command(const struct script_plan *plan);
