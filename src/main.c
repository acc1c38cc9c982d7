/*
 * poor-perf: the supervisor. It runs the main job, and hands every command to the converter.
 */
#include <unistd.h>

#include "cli/command.h"
#include "supervisor/jobs/converter.h"

static int dispatch(int argc, const char **argv, struct error *error)
{
	char converter[PATH_MAX];

	if (!command_is_named(argc, argv))
		return command_watch(argc, argv, error);
	if (converter_find(converter, error) < 0)
		return -1;
	execv(converter, (char *const *)argv);
	return error_errno(error, "cannot run %s", converter);
}

int main(int argc, const char **argv)
{
	return command_main(dispatch, argc, argv);
}
