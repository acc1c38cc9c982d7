/*
 * A command parses its arguments, validates them and acts. It returns its exit status, or -1 with
 * an error, which command_main() prints. argv[0] is the name to show in help: "poor-perf report".
 */
#pragma once

#include "ui/nearest.h"

typedef int command_function(int argc, const char **argv, struct error *error);

command_function command_watch, command_drill, command_check, command_convert, command_report,
	command_run, command_stat, command_ask, command_top, command_list;

/* For the supervisor's help and the converter's table. The minimal build lacks some functions. */
/* clang-format off */
#define COMMANDS(ROW) \
	ROW("drill", command_drill, "starve a CPU briefly, and check that the culprit is named") \
	ROW("check", command_check, "what works on this machine, and how to fix what does not") \
	ROW("convert", command_convert, "perf.data or perf script text to the profile format") \
	ROW("report", command_report, "tables, verdicts, flame graphs and exports of a profile") \
	ROW("top", UNLESS_MINIMAL(command_top), "a live view of the functions that are on the CPU") \
	ROW("run", UNLESS_MINIMAL(command_run), "where a command's time goes, on and off the CPU") \
	ROW("stat", UNLESS_MINIMAL(command_stat), "counters and derived figures, at intervals") \
	ROW("ask", UNLESS_MINIMAL(command_ask), "an everyday perf question, answered by code path") \
	ROW("list", UNLESS_MINIMAL(command_list), "the events and tracepoints that work here") \
	ROW("help", command_help, "the options of a command or a view")
/* clang-format on */

/* Whether the arguments start with a command, and so are not those of the main job. */
static inline bool command_is_named(int argc, const char **argv)
{
	return argc > 1 && argv[1][0] != '-';
}

/* Each program's main(): the one place where an error becomes a message and an exit status. */
int command_main(command_function *dispatch, int argc, const char **argv);

/* Lists the commands, for the end of the main --help. */
void commands_print(void);

/* Offers the names of report's views. */
void report_consider_views(struct nearest *nearest, const char *prefix);
