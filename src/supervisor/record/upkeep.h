/*
 * What is done about the waiting perfs by the clock, while they run: they are flushed and scanned,
 * given more CPU if they fall behind, and replaced when they are out of date.
 */
#pragma once

#include "supervisor/record/waiting_perfs.h"

/* As the first part of its stream, or to take over from the one that runs. */
int upkeep_start_perf(struct recorder *recorder, enum job_perf perf, struct error *error);

/* The perf that was to take over has failed so. The old one goes on. */
void upkeep_give_up_renewal(struct recorder *recorder, enum job_perf perf,
			    const struct error *error);

/* Fails if a stream has outgrown its memory. */
int upkeep_poll(struct recorder *recorder, int64_t now_ns, struct wakeups *wakeups,
		struct error *error);

void upkeep_place(const struct recorder *recorder, enum job_perf perf, int64_t now_ns);

/* Frees the memory of the records that neither a recording nor one of those jobs can need. */
void upkeep_discard(struct recorder *recorder, const struct job *jobs, int64_t now_ns);
