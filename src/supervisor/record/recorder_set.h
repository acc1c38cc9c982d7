/*
 * The recorders of one watchdog: the cold one, and the waiting one if the settings ask for it and
 * it works. Opening them decides what to fall back to, and waits for perf.
 */
#pragma once

#include "supervisor/record/recorder.h"

struct recorder_set {
	struct recorder cold;
	struct recorder waiting; /* armed or history; without a kind if there is neither */
	struct tracing tracing;
};

/* The caller has filled in cold, which the waiting recorder copies. */
int recorder_set_open(struct recorder_set *set, struct error *error);

/* Prints the perf commands that would record the job. */
void recorder_set_describe(const struct settings *settings, const struct job *job);
