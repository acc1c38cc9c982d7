/*
 * The options that stat and ask share: what to measure, in which mode, and for how long.
 */
#pragma once

#include "cli/options.h"
#include "perf/scope.h"

extern const struct poptOption scope_option_table[];

/* As options_parse(), for a usage that includes that table. What follows "--" is the command. */
int scope_parse(const struct usage *usage, int argc, const char **argv, const char ***operands,
		struct scope *scope, struct error *error);
