/*
 * --config: a file of options, one a line.
 */
#pragma once

#include "cli/options.h"

/* Parses each setting as that command's option. Warns of a file that has text and no setting. */
int config_file_read(const char *path, const struct usage *usage, const char *command,
		     struct error *error);
