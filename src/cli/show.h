/*
 * What convert and report share: their files, their output, and the options about both.
 */
#pragma once

#include "view/view.h"

/* --output, --event and --strict, and the options of everything that runs perf. */
extern const struct poptOption show_option_table[];

/* Completes input from those options and the operands, opens the output, and runs the view.
 * With fails it returns the status of --fail. */
int show_view(const struct view *view, const struct input_spec *input, const char *const *operands,
	      bool fails, struct error *error);
