/*
 * One perf record for as long as poor-perf top runs. Its file is cut at each interval, read into a
 * snapshot and removed, so that nothing grows.
 */
#pragma once

#include "sys/workspace.h"
#include "top/plan.h"
#include "top/segments.h"
#include "top/snapshot.h"

struct top_sampler {
	const struct top_plan *plan;
	struct workspace workspace;
	struct segments segments;
	uint64_t files_taken;
	int64_t since_ns; /* the start of the interval that is being recorded */
	int64_t end_ns;	  /* of the scope's duration */
	bool is_slow;	  /* reading barely keeps up, so perf rests meanwhile */
	bool has_ended;
	int count;
};

void top_sampler_print_command(const struct top_plan *plan);

/* Returns once perf is recording. It is to be closed even after a failure. */
int top_sampler_open(struct top_sampler *sampler, const struct top_plan *plan, struct error *error);

/*
 * Waits for the end of the interval. Returns 1 with a snapshot, which the caller frees; 0 if there
 * are no more, or if stop_fd is readable; or -1.
 */
int top_sampler_next(struct top_sampler *sampler, int stop_fd, struct top_snapshot **snapshot,
		     struct error *error);

void top_sampler_close(struct top_sampler *sampler);
