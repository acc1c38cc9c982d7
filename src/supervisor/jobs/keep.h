/*
 * The directory where perf.data files are kept: those of --keep, and those that could not become
 * a session. The oldest go when they outgrow the limit; other files there are never touched.
 */
#pragma once

#include <limits.h>

#include "supervisor/settings.h"

/* Makes the directory of --keep if need be, and checks that it can be written. */
int keep_prepare(const char *directory, struct error *error);

/* Keeps the file at data_path, and says where. */
int keep_recording(const struct settings *settings, const char *data_path, char kept[PATH_MAX],
		   struct error *error);
