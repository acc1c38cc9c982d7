/*
 * The PMUs of the CPU's cores, as sysfs lists them. A hybrid CPU has one for each kind of core.
 * Like perf, this looks for sysfs at $SYSFS_PATH if that is set.
 */
#pragma once

#include "sys/args.h"

/* Appends the names of those that count cycles, in the order of the alphabet. */
void pmu_list_cores(struct args *names);
