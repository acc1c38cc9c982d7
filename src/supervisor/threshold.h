/*
 * Says at the start if the threshold does not suit the recorder, or the kernel.
 */
#pragma once

#include "supervisor/settings.h"

/* A new perf needs over 100 ms, and a verdict needs some samples after that. */
#define COLD_LEAST_THRESHOLD_NS (200 * MILLISECOND_NS)

/* recorder is the name of the one in use. */
void threshold_warn(const struct settings *settings, const char *recorder);
