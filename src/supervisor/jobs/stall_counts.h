/*
 * Puts the stalls of jobs into the metrics.
 */
#pragma once

#include "supervisor/jobs/handoff.h"
#include "supervisor/service/metrics.h"

void stall_counts_add(struct metrics *metrics, const struct stall *stall, enum cause cause);

/* Counts the outcome's stalls, unless the job's have been counted. */
void stall_counts_add_job(struct metrics *metrics, struct job *job, const struct outcome *outcome);

/* Adds where their time went. Only a job's last outcome has all of it. */
void stall_counts_add_time(struct metrics *metrics, const struct job *job,
			   const struct outcome *outcome);
