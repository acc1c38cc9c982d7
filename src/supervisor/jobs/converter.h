/*
 * Finds the second program, which has the workers and every command but the main job.
 */
#pragma once

#include <limits.h>

#include "sys/error.h"

#define CONVERTER_NAME PACKAGE_NAME "-converter"

int converter_find(char path[PATH_MAX], struct error *error);

/* Returns a descriptor. It goes on leading to this release's converter after an upgrade. */
int converter_open(struct error *error);
