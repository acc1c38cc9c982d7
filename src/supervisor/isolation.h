/*
 * Fits the settings to a machine with isolated CPUs. poor-perf-recording(7) has the reasons.
 */
#pragma once

#include "supervisor/settings.h"

/* Leaves out, with a warning, the CPUs that can have no heartbeat. Fails if that is all of them. */
int isolation_fit_heartbeats(cpu_set_t *cpus, struct error *error);

/* Keeps this process, and all that it starts, from disturbing the isolated CPUs. */
void isolation_keep_off(void);

/* The isolated CPUs that we have no reason to interrupt. */
cpu_set_t isolation_unwatched(const struct settings *settings);

/* Warns of each setting that interrupts isolated CPUs more than it need. */
void isolation_warn(const struct settings *settings, const char *recorder);
