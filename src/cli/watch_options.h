/*
 * The options of the main job, which drill shares, and the configuration file that holds them.
 */
#pragma once

#include "cli/options.h"
#include "watch/settings.h"

extern const struct poptOption watch_option_table[];

/* The defaults of the main job. */
struct settings watch_options_defaults(void);

/* As options_parse(); what is given replaces the defaults in settings. */
int watch_options_parse(const struct usage *usage, int argc, const char **argv,
			struct settings *settings, struct error *error);
