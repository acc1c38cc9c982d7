/*
 * Copies of the first suspects' /proc/PID/maps, among a job's files. They name a hog that is gone
 * before a perf started for its stall has read /proc.
 */
#pragma once

#include "perf/data/splice.h"
#include "supervisor/record/job.h"

#define SAVED_MAPS_MAX 4

struct saved_maps {
	struct process_maps processes[SAVED_MAPS_MAX];
	struct buffer contents[SAVED_MAPS_MAX];
	size_t count;
};

void saved_maps_write(const struct job *job);

/* Loads those that were written. They borrow the job's names. */
void saved_maps_read(const struct job *job, struct saved_maps *maps);
void saved_maps_free(struct saved_maps *maps);
