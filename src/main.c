/*
 * poor-perf: the supervisor. It runs the main job, and hands every command to the converter,
 * as it does a watch that ends with a summary.
 */
#include <unistd.h>

#include "cli/watch.h"
#include "supervisor/jobs/converter.h"

static int dispatch(int argc, const char **argv, struct error *error)
{
	struct watch_request request;
	char converter[PATH_MAX];

	if (!command_is_named(argc, argv)) {
		int parsed = watch_parse(argc, argv, &request, error);

		if (parsed != 0)
			return parsed < 0 ? -1 : 0;
		if (!watch_needs_summary(&request))
			return watch_run(error);
	}
	if (converter_find(converter, error) < 0)
		return -1;
	execv(converter, (char *const *)argv);
	return error_errno(error, "cannot run %s", converter);
}

int main(int argc, const char **argv)
{
	return command_main(dispatch, argc, argv);
}
