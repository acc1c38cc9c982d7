/*
 * The checks of poor-perf check: what this machine allows. A new one is a row in checks.c.
 */
#pragma once

#include "selftest/checker.h"

struct check {
	const char *name;
	enum grade (*run)(struct checker *checker);
};

/* In the order to run them. Ends with a zeroed one. */
extern const struct check checks[];

/* Prints the perf commands, for --dry-run. */
void checks_describe(const struct checker *checker);
