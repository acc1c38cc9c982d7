/*
 * Repairs a recording for perf's dwarf unwinder. perf keeps a process's mappings past its exec, and
 * when the old C library lies below the new one, as it does half the time, unwinding stops at once.
 */
#pragma once

#include "sys/error.h"

/* Changes the file in place, so that each exec wipes the mappings before it. */
int execs_mend(const char *data_path, struct error *error);
