#include "cli/command.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "sys/files.h"
#include "ui/log.h"

#define EXIT_USAGE 2

void commands_print(void)
{
	puts("\nCommands, each with its own --help:");
#define PRINT(name, function, summary) printf("  %-9s %s\n", name, summary);
	COMMANDS(PRINT)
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

int command_main(command_function *dispatch, int argc, const char **argv)
{
	struct error error;
	int status;

	repair_inheritance();
	status = dispatch(argc, argv, &error);
	if (status >= 0 && file_finish(stdout, NULL, &error) == 0)
		return status;
	log_error("%s", error.message);
	return error.usage ? EXIT_USAGE : EXIT_FAILURE;
}
