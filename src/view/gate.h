/*
 * What --fail needs to know of the input. Zeroed but for its filter, nothing has been read.
 */
#pragma once

#include "profile/blindness.h"

enum { EXIT_STALLED = 3, EXIT_UNWATCHED };

struct gate {
	const struct filter *filter;
	int64_t unexplained; /* stalls that their sessions only counted */
	bool has_stalls;
	bool went_unwatched;
};

/* Takes a session that has its verdicts. */
void gate_add(struct gate *gate, const struct session *session);

/* 0, EXIT_STALLED or EXIT_UNWATCHED. */
int gate_status(const struct gate *gate, const struct blindness *blindness);
