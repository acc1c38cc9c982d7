/*
 * Puts the stalls of jobs into the metrics.
 */
#pragma once

#include "supervisor/jobs/handoff.h"
#include "supervisor/service/metrics.h"

void stall_counts_add(struct metrics *metrics, const struct stall *stall, enum cause cause);

/* Counts the outcome's stalls, unless an estimate has, and adds where their time went. */
void stall_counts_add_job(struct metrics *metrics, const struct job *job,
			  const struct outcome *outcome);
