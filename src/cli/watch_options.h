/*
 * The options of the main job, which drill shares, and the configuration file that holds them.
 */
#pragma once

#include "cli/options.h"
#include "supervisor/settings.h"

extern const struct poptOption watch_option_table[];

/* The defaults of the main job. */
struct settings watch_options_defaults(void);

/* Reads the command line and the file of --config. Returns as options_parse() does. */
int watch_options_parse(const struct usage *usage, int argc, const char **argv,
			const char ***operands, struct error *error);

bool watch_options_ask_oneshot(void);

/* Changes the settings by what was read, and validates them. */
int watch_options_apply(struct settings *settings, struct error *error);
