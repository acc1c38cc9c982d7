/*
 * A command parses its arguments, validates them and acts. It returns its exit status, or -1 with
 * an error, which main() prints. argv[0] is the name to show in help: "poor-perf report".
 */
#pragma once

#include "ui/nearest.h"

typedef int command_function(int argc, const char **argv, struct error *error);

command_function command_watch, command_drill, command_check, command_convert, command_report,
	command_run, command_stat, command_ask, command_top, command_list;

/* Lists the commands, for the end of the main --help. */
void commands_print(void);

/* Offers the names of report's views. */
void report_consider_views(struct nearest *nearest, const char *prefix);
