/*
 * What convert and report share: their files, their output, and the options about both.
 */
#pragma once

#include "view/view.h"

/* --output, --event and --strict, and the options of everything that runs perf. */
extern const struct poptOption show_option_table[];

/* Completes report from those options and the operands, and has view show it. */
int show_view(const struct view *view, struct report *report, const char *const *operands,
	      struct error *error);
