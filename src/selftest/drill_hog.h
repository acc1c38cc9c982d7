/*
 * The culprit of a drill: a child that spins on one CPU at real-time priority, and stops by itself.
 */
#pragma once

#include "sys/child.h"

#define DRILL_HOG_NAME "drill-hog"
#define DRILL_HOG_FUNCTION "poor_perf_drill_spin"

struct drill_hog {
	int cpu;
	int priority;
	int64_t length_ns;
	struct child child;
};

int drill_hog_start(struct drill_hog *hog, struct error *error);

/* Exported through drill_hog.symbols, so that it has a name in a stripped binary too. */
void poor_perf_drill_spin(int64_t end_ns);
