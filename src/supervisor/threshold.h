/*
 * Says at the start if the threshold does not suit the recorder, or the kernel.
 */
#pragma once

#include "supervisor/settings.h"

/* recorder is the name of the one in use. */
void threshold_warn(const struct settings *settings, const char *recorder);
