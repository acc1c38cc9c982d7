/*
 * The worker's first step: from a job's trace to the breakdown of each of its stalls.
 */
#pragma once

#include "supervisor/record/job.h"
#include "supervisor/settings.h"

/*
 * Does nothing without a trace. For a job that screens, this is what finds the stalls. Returns how
 * many late lines it refused.
 */
int account_job(const struct settings *settings, struct job *job);

/* Adds what only this machine can tell, and only now, to each task of the incident. */
void account_complete_tasks(struct incident *incident);
