/*
 * A worker's one pass over a job: makes its capture, and explains that.
 *
 * Between the steps of explaining, perf script names only the stacks and samples that the next step
 * needs. The samples are walked three times: to plan their splice, to copy it, and by perf script.
 */
#pragma once

#include "explain/explanation.h"
#include "worker/perf_files.h"

/* It lasts until exit, and must not move. */
struct judged_job {
	struct perf_files files;
	struct capture capture;
	struct explanation explanation;
	struct symbols symbols;	    /* of the programs on this machine */
	struct hashmap stack_times; /* of the trace's stacks that the breakdowns use */
	struct window samples;
	bool has_session; /* false if its window needed a stall, and had none */
};

/*
 * The session is judged even when this fails, from whatever there is. The caller notes the failure
 * in it, and assembles it.
 */
int judge_job(struct judged_job *judged, const struct assignment *assignment, struct error *error);
