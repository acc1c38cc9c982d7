/*
 * Makes a plain perf.data of one that perf record wrote with -z, or as a directory with --threads.
 */
#pragma once

#include "perf/data/datafile.h"
#include "sys/workspace.h"

/*
 * path is the file, or the one called "data" in such a directory. Creates plain, with the time of
 * that file. The caller closes it, also on failure.
 */
int unpack(const struct datafile *file, const char *path, struct unnamed_file *plain,
	   struct error *error);
