/*
 * Finds the place where a thread waits for its next piece of work.
 */
#pragma once

#include "trace/period.h"
#include "trace/wait_marks.h"

/* It has a place, a call, or both. */
struct usual_wait {
	uint64_t place;
	uint64_t call; /* 0 unless calls are traced */
	bool by_timer; /* mostly */
	struct period period;

	/* If each cycle sleeps at that place twice, the sleep inside it is shorter; otherwise 0. */
	int64_t halfway_ns;
};

/* False if those marks show no loop. */
bool usual_wait_find(const struct wait_mark *marks, size_t count, struct usual_wait *usual);
