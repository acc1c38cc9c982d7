/*
 * The worker is a child at normal priority that converts one take, writes it, and tells of it.
 * Whatever may be slow or may crash happens here. It works on its own copy of the take.
 */
#pragma once

#include "stat/session_counters.h"
#include "watch/write/job.h"

enum patience {
	PATIENCE_ENDLESS,    /* the watch goes on: retry a failed write until it works */
	PATIENCE_NO_RETRIES, /* the last: a blocked output is waited for, a broken one not */
	PATIENCE_NONE,	     /* we were asked to stop */
};

/* In memory shared with the supervisor, which writes only patience. */
struct outcome {
	_Atomic enum patience patience;
	bool finished; /* the take needs no other worker */
	bool written;
	bool output_gone;
	bool failed;
	_Atomic int failures;
	int64_t lost_samples;
	enum cause causes[TAKE_INCIDENTS];
};

struct worker_plan {
	const struct settings *settings;
	const struct placement *placement;
	const struct session_counters *counters;
	struct job *job;
	bool salvage; /* only keep the recording: converting it kills workers */
	struct outcome *outcome;
};

/* The in_child of a child_plan, whose context is a job. */
int worker_run(void *context);

/* Logs an incident's verdict. note is added to it; or NULL. */
void worker_announce(const struct incident *incident, const char *note);
