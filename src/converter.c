/*
 * poor-perf-converter: every command but the main job, and the supervisor's workers, scanner and
 * probe.
 */
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cli/command.h"
#include "scan/scan.h"
#include "stat/set_probe.h"
#include "supervisor/jobs/handoff.h"
#include "supervisor/record/scan_messages.h"
#include "worker/worker.h"

#ifdef MINIMAL_BUILD
#define UNLESS_MINIMAL(function) NULL
#else
#define UNLESS_MINIMAL(function) function
#endif

static command_function command_help;

#define ROW(name, function, summary) { name, function },

static const struct command {
	const char *name;
	command_function *run;
} commands[] = { COMMANDS(ROW) };

static int refuse_command(const char *typed, struct error *error)
{
	struct nearest nearest = { .typed = text_of(typed) };

	for (size_t i = 0; i < COUNT_OF(commands); i++)
		nearest_consider(&nearest, "", text_of(commands[i].name));
	report_consider_views(&nearest, "report ");
	error_usage(error, "there is no command '%s'; see " PACKAGE_NAME " --help", typed);
	return nearest_advise(&nearest, error);
}

static int dispatch(int argc, const char **argv, struct error *error)
{
	static char name[32];

	if (!command_is_named(argc, argv))
		return command_watch(argc, argv, error);
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		if (strcmp(argv[1], commands[i].name) != 0)
			continue;
		if (!commands[i].run)
			return error_set(error, "%s is left out of this build; %s", argv[1],
					 "configure without --enable-minimal");
		snprintf(name, sizeof(name), PACKAGE_NAME " %s", commands[i].name);
		argv[1] = name;
		return commands[i].run(argc - 1, argv + 1, error);
	}
	return refuse_command(argv[1], error);
}

/* "help report top" is "report top --help". */
static int command_help(int argc, const char **argv, struct error *error)
{
	const char *words[5] = { PACKAGE_NAME };
	int count = 1;

	for (; count < argc && count < 3 && argv[count][0] != '-'; count++)
		words[count] = argv[count];
	words[count] = "--help";
	return dispatch(count + 1, words, error);
}

int main(int argc, const char **argv)
{
	if (argc == 1 && !strcmp(argv[0], WORKER_NAME))
		_exit(worker_main());
	if (argc && !strcmp(argv[0], SCANNER_NAME))
		_exit(scan_main(argc, argv));
#ifndef MINIMAL_BUILD
	if (argc > 1 && !strcmp(argv[0], SET_PROBE_NAME))
		return set_probe_main(argv[1], argv[2]);
#endif

	/* People and their scripts know the process by the name that they typed. */
	prctl(PR_SET_NAME, PACKAGE_NAME);
	return command_main(dispatch, argc, argv);
}
