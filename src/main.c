/*
 * The command table, and the one place where an error becomes a message and an exit status.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/command.h"
#include "supervisor/jobs/worker.h"
#include "sys/files.h"
#include "ui/log.h"

#define EXIT_USAGE 2

#ifdef MINIMAL_BUILD
#define UNLESS_MINIMAL(function) NULL
#else
#define UNLESS_MINIMAL(function) function
#endif

static command_function command_help;

static const struct command {
	const char *name;
	command_function *run;
	const char *summary;
} commands[] = {
	{ "drill", command_drill, "starve a CPU briefly, and check that the culprit is named" },
	{ "check", command_check, "what works on this machine, and how to fix what does not" },
	{ "convert", command_convert, "perf.data or perf script text to the profile format" },
	{ "report", command_report, "tables, verdicts, flame graphs and exports of a profile" },
	{ "top", UNLESS_MINIMAL(command_top), "a live view of the functions that are on the CPU" },
	{ "run", UNLESS_MINIMAL(command_run), "where a command's time goes, on and off the CPU" },
	{ "stat", UNLESS_MINIMAL(command_stat), "counters and derived figures, at intervals" },
	{ "ask", UNLESS_MINIMAL(command_ask), "an everyday perf question, answered by code path" },
	{ "list", UNLESS_MINIMAL(command_list), "the events and tracepoints that work here" },
	{ "help", command_help, "the options of a command or a view" },
};

void commands_print(void)
{
	puts("\nCommands, each with its own --help:");
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		printf("  %-9s %s\n", commands[i].name, commands[i].summary);
}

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

	if (argc < 2 || argv[1][0] == '-') {
		argv[0] = PACKAGE_NAME;
		return command_watch(argc, argv, error);
	}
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

/* Whatever started us may have closed a standard stream, or left children unwaitable. */
static void repair_inheritance(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDWR);
	while (fd >= 0 && fd <= STDERR_FILENO);
	file_close(&fd);
	signal(SIGCHLD, SIG_DFL);
}

int main(int argc, const char **argv)
{
	struct error error;
	int status;

	repair_inheritance();
	if (argc == 1 && !strcmp(argv[0], WORKER_NAME))
		_exit(worker_main(NULL));
	status = dispatch(argc, argv, &error);
	if (status >= 0 && file_finish(stdout, NULL, &error) == 0)
		return status;
	log_error("%s", error.message);
	return error.usage ? EXIT_USAGE : EXIT_FAILURE;
}
