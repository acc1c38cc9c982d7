/*
 * Counts the samples inside each stall of a session, and gives a verdict to every incident that
 * has none. A session without a stall gets its busiest task instead.
 *
 * Samples are set aside if they began late, and show only newcomers where the snapshot had a
 * real-time task. If no cause is found, and the idle task fills the stall in a function outside the
 * idle loop, the cause is the kernel, with that function.
 */
#pragma once

#include "profile/event.h"
#include "profile/filter.h"
#include "sys/buffer.h"

struct diagnosis {
	struct session *session; /* borrowed, and changed by diagnosis_finish() */
	struct evidence
		*evidence; /* for each incident, or for the whole of a session without one */
	size_t evidence_count;
	struct event_picker picker; /* of the one event whose samples count */
	int64_t samples, picked_samples;

	/* Fills in a busiest thread that the snapshot missed. NULL for a session from a profile. */
	bool (*look_up)(const void *context, struct suspect *suspect);
	const void *context;
};

void diagnosis_init(struct diagnosis *diagnosis, struct session *session);
void diagnosis_add(struct diagnosis *diagnosis, const struct sample *sample);

size_t diagnosis_bytes(const struct diagnosis *diagnosis);

/* Writes the verdicts into the session, and frees the diagnosis. */
void diagnosis_finish(struct diagnosis *diagnosis);

/* Whether a diagnosed session has no stall, and its busiest task passes the filter. */
bool diagnosis_keeps_unstalled(const struct filter *filter, const struct session *session);
