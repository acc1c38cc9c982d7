/*
 * The options that stat, ask and top share: what to measure, in which mode, and for how long.
 */
#pragma once

#include "cli/options.h"
#include "perf/scope.h"

extern const struct poptOption scope_option_table[];

/* As options_parse(), for a usage that includes that table. What follows "--" is the command. */
int scope_parse(const struct usage *usage, int argc, const char **argv, const char ***operands,
		struct scope *scope, struct error *error);

/* Whether our results go to standard error. Points to --stderr where they would join a command's.
 */
bool scope_prints_to_stderr(const struct scope *scope, bool has_other_output);

/* --stderr, for that function. */
extern const struct poptOption stderr_option_table[];
