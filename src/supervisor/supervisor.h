/*
 * The main job: checks what can be checked, starts the real-time loop and the session loop, and
 * cleans up after them.
 */
#pragma once

#include "supervisor/settings.h"

/*
 * Runs until the sessions are done or a signal says to stop, once in a process's life. Returns 0,
 * 1 if the last session failed, which has been said, or -1 if it could not start.
 */
int supervisor_run(const struct settings *settings, struct error *error);

/* Prints the perf commands that it would run. */
int supervisor_describe(const struct settings *settings, struct error *error);
