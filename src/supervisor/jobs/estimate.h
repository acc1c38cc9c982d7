/*
 * Verdicts from the snapshot alone, for stalls that no worker has explained, or will.
 */
#pragma once

#include "supervisor/record/job.h"
#include "supervisor/service/metrics.h"

/* Logs the verdict of an incident that has no trace, with "(label: reason)" if there is one. */
void verdict_log(const struct incident *incident, const char *label, const char *reason);

/* Logs the verdict that the snapshot allows in that way, and returns its cause. */
enum cause estimate_log(const struct incident *incident, const char *label, const char *reason);

/* Logs and counts the job's stalls, unless that has been done. */
void estimate_job(struct metrics *metrics, struct job *job, const char *reason);
