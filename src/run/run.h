/*
 * poor-perf run: records a command or running processes, then turns the recording into results.
 */
#pragma once

#include "run/plan.h"

/* Returns the exit status, or -1. If a signal killed the command, it kills the caller too. */
int run_profile(const struct run_plan *plan, struct error *error);

/* For --dry-run. */
int run_print_commands(const struct run_plan *plan, struct error *error);
