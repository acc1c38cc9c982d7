#include "cli/command.h"

int command_stat(int argc, const char **argv, struct error *error)
{
	(void)argc;
	return error_set(error, "%s is not written yet", argv[0]);
}
