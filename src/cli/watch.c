/*
 * poor-perf [OPTION...]: the main job.
 */
#include <unistd.h>

#include "cli/command.h"
#include "cli/watch_options.h"
#include "supervisor/detect/fifo.h"
#include "supervisor/supervisor.h"

static const struct usage usage = {
	.operands =
		"[OPTION...]\n"
		"   or: " PACKAGE_NAME " COMMAND [OPTION...]\n\n"
		"Notices when a CPU is starved or a thread is late, and says where the time went.\n",
	.options = watch_option_table,
	.more_help = commands_print,
};

static int run(const struct settings *settings, struct error *error)
{
	bool keeps_fifo = !settings->oneshot || fifo_exists(settings->control);
	int result = supervisor_run(settings, error);

	if (!keeps_fifo && fifo_exists(settings->control))
		unlink(settings->control);
	return result;
}

int command_watch(int argc, const char **argv, struct error *error)
{
	/* Static, like the threads that read it. */
	static struct settings settings;
	int parsed;

	argv[0] = PACKAGE_NAME;
	settings = watch_options_defaults();
	parsed = watch_options_parse(&usage, argc, argv, error) ?:
			 watch_options_apply(&settings, error);
	if (parsed != 0)
		return parsed < 0 ? -1 : 0;
	if (perf_options.dry_run)
		return supervisor_describe(&settings, error);
	return run(&settings, error);
}
