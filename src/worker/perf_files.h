/*
 * A job's perf.data files, as the splices that give its samples and its trace's stacks. Its
 * excerpts become such files first, in memory.
 */
#pragma once

#include "supervisor/jobs/handoff.h"
#include "supervisor/record/saved_maps.h"

/* It lasts until exit, and its splices borrow from it. */
struct perf_files {
	const struct assignment *assignment;
	struct args paths[JOB_PERFS];
	struct saved_maps maps;
};

void perf_files_open(struct perf_files *files, const struct assignment *assignment);

/* The sampler's last file; NULL if it left none. */
const char *perf_files_last_samples(const struct perf_files *files);

struct splice perf_files_samples(const struct perf_files *files, const struct window *window);

/* The stacks that were taken at those times. */
struct splice perf_files_stacks(const struct perf_files *files, const struct hashmap *times);
