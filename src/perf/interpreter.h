/*
 * Which kind of stack a command needs. Python's functions are named only by frames that call the
 * interpreter, and frame pointers do not lead there through an interpreter that keeps none.
 */
#pragma once

#include "perf/perf.h"

/* Frame pointers, unless it is such a Python or a script of one. command may be NULL. */
enum call_graph interpreter_call_graph(const char *const *command,
				       const struct record_options *options);
