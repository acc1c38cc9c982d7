/*
 * The culprit of a drill: a child that stages a stall on one CPU at real-time priority, and stops
 * by itself.
 */
#pragma once

#include "profile/incident.h"
#include "supervisor/settings.h"
#include "sys/child.h"

#define DRILL_HOG_NAME "drill-hog"
#define DRILL_HOG_FUNCTION "poor_perf_drill_spin"

struct drill_hog {
	const struct drill_stage *stage;
	int cpu;
	int priority;
	int64_t length_ns;
	const char *control; /* the watchdog's FIFO */
	struct child child;
};

struct drill_stage {
	const char *name;
	const char *what;  /* "a loop" */
	int64_t length_ns; /* 0 for as long as the recorder needs */
	enum cause cause;  /* that must be given; or unknown */
	bool reports_late; /* on the control FIFO */
	const char *if_unseen;

	/* Sets the defaults with which the watchdog sees it. */
	void (*adapt)(struct settings *settings);

	/* Runs in the child, which is on the CPU and real-time. Returns 0, or -1 with errno. */
	int (*run)(const struct drill_hog *hog);
};

/* NULL if there is none. */
const struct drill_stage *drill_stage_named(const char *name);

int drill_hog_start(struct drill_hog *hog, struct error *error);

/* Exported through drill_hog.symbols, so that it has a name in a stripped binary too. */
void poor_perf_drill_spin(int64_t end_ns);
