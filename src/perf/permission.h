/*
 * What an ordinary user may measure. At kernel.perf_event_paranoid 2, Linux's default, that is the
 * user mode of their own processes.
 */
#pragma once

#include <stdbool.h>

#define PERMISSION_ADVICE "run as root, grant CAP_PERFMON, or set kernel.perf_event_paranoid to 1"

/* May run perf, which can have capabilities of its own. */
bool permission_denies_kernel(const char *perf);
