/*
 * What each check of poor-perf check is given, and how it answers.
 */
#pragma once

#include "supervisor/settings.h"
#include "sys/buffer.h"

enum grade { GRADE_OK, GRADE_NOTE, GRADE_WARNING, GRADE_FAILURE };

struct checker {
	const char *perf;
	struct settings defaults; /* of the watchdog */

	/* From earlier checks, for later ones. */
	bool perf_starts;
	bool perf_records;

	/* The result of one check, which the caller clears before the next. */
	struct buffer found;
	const char *fix; /* or NULL */
};

static inline void say(struct checker *checker, const char *words)
{
	buffer_append(&checker->found, text_of(words));
}

static inline enum grade problem(struct checker *checker, enum grade grade, const char *fix)
{
	checker->fix = fix;
	return grade;
}
