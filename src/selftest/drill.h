/*
 * Runs the real watchdog against a real hog on the last of its CPUs, and checks what it wrote.
 */
#pragma once

#include "watch/settings.h"

/* Returns as a command does. */
int drill_run(const struct settings *settings, struct error *error);
