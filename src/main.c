/*
 * The command table, and the one place where an error becomes a message and an exit status.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/command.h"
#include "sys/files.h"
#include "ui/log.h"
#include "watch/write/worker.h"

#define EXIT_USAGE 2

#ifdef MINIMAL_BUILD
#define UNLESS_MINIMAL(function) NULL
#else
#define UNLESS_MINIMAL(function) function
#endif

static const struct command {
	const char *name;
	command_function *run;
	const char *summary;
} commands[] = {
	{ "drill", command_drill, "starve a CPU briefly, and check that the culprit is named" },
	{ "check", command_check, "what works on this machine, and how to fix what does not" },
	{ "convert", command_convert, "perf.data or perf script text to the profile format" },
	{ "report", command_report, "tables, verdicts, flame graphs and exports of a profile" },
	{ "run", UNLESS_MINIMAL(command_run), "where a command's time goes, on and off the CPU" },
	{ "stat", UNLESS_MINIMAL(command_stat), "counters and derived figures, at intervals" },
	{ "ask", UNLESS_MINIMAL(command_ask), "an everyday perf question, answered by code path" },
};

void commands_print(void)
{
	puts("\nCommands, each with its own --help:");
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		printf("  %-9s %s\n", commands[i].name, commands[i].summary);
}

static int dispatch(int argc, const char **argv, struct error *error)
{
	static char name[32] = PACKAGE_NAME;

	if (argc < 2 || argv[1][0] == '-') {
		argv[0] = name;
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
	return error_usage(error, "there is no command '%s'; see " PACKAGE_NAME " --help", argv[1]);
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
