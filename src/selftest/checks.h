/*
 * The checks of poor-perf check: what this machine allows. A new one is a row in checks.c.
 */
#pragma once

#include "sys/buffer.h"

enum grade { GRADE_OK, GRADE_NOTE, GRADE_WARNING, GRADE_FAILURE };

struct checker {
	const char *perf;

	/* From earlier checks, for later ones. */
	bool perf_starts;
	bool perf_records;

	/* The result of one check, which the caller clears before the next. */
	struct buffer found;
	const char *fix; /* or NULL */
};

struct check {
	const char *name;
	enum grade (*run)(struct checker *checker);
};

/* In the order to run them. Ends with a zeroed one. */
extern const struct check checks[];

/* Prints the perf commands, for --dry-run. */
void checks_describe(const struct checker *checker);
