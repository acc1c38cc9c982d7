/*
 * The rules that decide an incident's cause from its samples, its snapshot and the CPU's load.
 */
#pragma once

#include "profile/incident.h"

/* What the samples inside the stall showed, beyond what the verdict holds. */
struct sample_counts {
	int64_t in_interrupts; /* of all samples */
	int64_t in_realtime; /* of all samples: in a thread that the snapshot lists as real-time */
	int64_t in_kernel;   /* of the culprit's */
};

/*
 * Decides the cause. If there were samples, the verdict must already hold their number and the
 * busiest task, which gets its policy here. Otherwise the culprit is taken from the snapshot.
 */
void cause_decide(struct incident *incident, const struct sample_counts *counts);
