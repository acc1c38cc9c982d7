/*
 * How samples turn into time: a wait or a clock's sample weighs its nanoseconds, and a sample taken
 * at a known frequency stands for one period. Zeroed, a scale has seen no sample.
 */
#pragma once

#include "profile/session.h"
#include "tally/ranking.h"

struct time_scale {
	int session;	   /* of the latest sample */
	bool unknown;	   /* some session has no scale, or two sessions differ */
	bool of_spans;	   /* each row is a span of its own length, as in a run */
	int64_t period_ns; /* 0 if the weights are the time */
};

struct time_scale time_scale_of(const struct sample *sample);

void time_scale_add_session(struct time_scale *scale, const struct sample *sample);

static inline void time_scale_add(struct time_scale *scale, const struct sample *sample)
{
	if (sample->session->number != scale->session)
		time_scale_add_session(scale, sample);
}

int64_t time_scale_ns(const struct time_scale *scale, struct totals totals);
