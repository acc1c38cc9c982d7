/*
 * The rules that turn an incident's evidence into its cause. They use no clock and no file, so a
 * test can put any case to them.
 */
#pragma once

#include "profile/incident.h"

/* What the samples inside the stall showed, beyond what the verdict holds. */
struct sample_counts {
	int64_t in_interrupts; /* of all samples */
	int64_t in_realtime;   /* of all samples: in a process that the snapshot knows as such */
	int64_t in_kernel;     /* of the culprit's */
};

/*
 * Completes the verdict, whose samples and busiest task are filled in if there were any samples:
 * gives the culprit its policy, or names one from the snapshot, and decides the cause.
 */
void cause_decide(struct incident *incident, const struct sample_counts *counts);
