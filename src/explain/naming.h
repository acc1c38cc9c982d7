/*
 * Gives a capture its stacks or its samples with the names of their code, by perf script. This is
 * the one step that needs the programs, so the worker does it while they are there.
 */
#pragma once

#include "capture/capture.h"
#include "perf/script/script.h"

struct naming {
	const char *perf;      /* the value of --perf, or NULL */
	const char *data_path; /* a temporary file goes beside it, if names.own is set */
	struct names_plan names;
	struct hashmap *tids; /* gets each thread that has a sample; or NULL */
};

/* Adds the processes whose code in that part the verdicts need: the culprits and their chains. */
void naming_find_wanted(const struct session *session, const struct manifest *manifest,
			enum capture_part part, struct wanted_code *wanted);

/* After a failure the part is incomplete, and has the rows that came before. */
int naming_run(const struct naming *naming, struct capture *capture, enum capture_part part,
	       struct error *error);

/* Prints the perf command, for --dry-run. */
void naming_print_command(const struct naming *naming, const struct manifest *manifest,
			  enum capture_part part);
