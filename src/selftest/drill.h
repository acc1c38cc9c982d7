/*
 * Runs the real watchdog against a real stall on the last of its CPUs, and checks what it wrote.
 */
#pragma once

#include "selftest/drill_hog.h"

/* Returns as a command does. */
int drill_run(const struct settings *settings, const struct drill_stage *stage,
	      struct error *error);
