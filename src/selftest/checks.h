/*
 * What this machine allows, one question a row, for poor-perf check.
 */
#pragma once

#include "sys/buffer.h"

enum grade { GRADE_OK, GRADE_NOTE, GRADE_WARNING, GRADE_FAILURE };

/* Carried from each check to the next. */
struct machine {
	const char *perf;
	bool perf_starts;
	bool perf_records;
};

struct check {
	const char *name;

	/* Says what it found; and for a warning or a failure, what to do. */
	enum grade (*run)(struct machine *machine, struct buffer *found, const char **fix);
};

/* In the order to run them. Ends with a zeroed one. */
extern const struct check checks[];

/* Prints the perf commands, for --dry-run. */
void checks_describe(const struct machine *machine);
