/*
 * What is printed when a watch ends: each thread's cycles, and its misses by cause.
 */
#pragma once

#include <stdio.h>

#include "profile/trace.h"
#include "supervisor/settings.h"

/* The caller sets the first three. */
struct app_summary {
	const struct settings *settings;
	struct time_range watched;
	int64_t unwatched_ns; /* for which the command ran on after the watchdog had ended */

	int status; /* for --fail */
};

/* From the settings' copy of the output. */
int app_summary_print(struct app_summary *summary, FILE *out, struct error *error);
