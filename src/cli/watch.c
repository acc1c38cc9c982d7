#include "cli/watch.h"

#include <unistd.h>

#include "cli/watch_options.h"
#include "supervisor/detect/fifo.h"
#include "supervisor/supervisor.h"

static struct watch_request given;

static const struct poptOption options[] = {
	{ "pid", 'p', POPT_ARG_STRING, &given.pids, 0, "watch these running processes: 12,34",
	  "LIST" },
	{ "fail", 0, POPT_ARG_NONE, &given.fails, 0,
	  "exit 3 after a stall, and 4 after unwatched time", NULL },
	OPTIONS_INCLUDE(watch_option_table, NULL),
	POPT_TABLEEND,
};

static const struct usage usage = {
	.operands =
		"[OPTION...] [-- PROGRAM [ARGUMENT...]]\n"
		"   or: " PACKAGE_NAME " COMMAND [OPTION...]\n\n"
		"Notices when a CPU is starved or a thread is late, and says where the time went.\n",
	.options = options,
	.more_help = commands_print,
	.takes_operands = true,
	.ends_at_operand = true,
};

int watch_parse(int argc, const char **argv, struct watch_request *request, struct error *error)
{
	int result;

	argv[0] = PACKAGE_NAME;
	result = watch_options_parse(&usage, argc, argv, &given.operands, error);
	*request = given;
	if (result == 0 && !given.operands[0] && !strcmp(argv[argc - 1], "--"))
		return error_usage(error, "no program follows --; name one, or leave it out");
	return result;
}

int watch_run(struct error *error)
{
	/* Static, like the threads that read it. */
	static struct settings settings;
	bool keeps_fifo;
	int result;

	settings = watch_options_defaults();
	if (watch_options_apply(&settings, error) < 0)
		return -1;
	if (perf_options.dry_run)
		return supervisor_describe(&settings, error);
	keeps_fifo = !settings.oneshot || fifo_exists(settings.control);
	result = supervisor_run(&settings, error);
	if (!keeps_fifo && fifo_exists(settings.control))
		unlink(settings.control);
	return result;
}
