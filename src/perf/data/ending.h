/*
 * Whether a perf.data goes on to its end. perf script takes most that do not for whole.
 */
#pragma once

#include "perf/data/datafile.h"

/* Fails for one in the file format that is cut off, since what describes its records comes last. */
int ending_check_file(const char *path, struct error *error);

/* Follows the records of one in the pipe format, which has no length. Zeroed, it has seen none. */
struct ending {
	bool has_open_round; /* samples have come since perf last finished a round */
	bool has_rounds;
};

void ending_add(struct ending *ending, const struct record *record);

/* offset is where its records could be read no further. */
bool ending_is_early(const struct ending *ending, const struct datafile *file, size_t offset);
