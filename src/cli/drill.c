/*
 * poor-perf drill [OPTION...]
 */
#include "selftest/drill.h"

#include "cli/command.h"
#include "cli/watch_options.h"
#include "sys/clock.h"
#include "watch/supervisor.h"

static const struct usage usage = {
	.operands =
		"[OPTION...]\n\n"
		"Starves one CPU for a few seconds, and checks that the watchdog names the culprit.\n"
		"Here --cpu defaults to the last CPU, and --duration to 1.\n",
	.options = watch_option_table,
};

int command_drill(int argc, const char **argv, struct error *error)
{
	struct settings settings = watch_options_defaults();
	cpu_set_t ours;
	int parsed;

	settings.duration_ns = SECOND_NS;
	settings.trace = true;
	settings.control = settings.output = NULL;
	if (sched_getaffinity(0, sizeof(ours), &ours) == 0)
		settings.cpus = cpus_only(cpus_last(&ours));
	parsed = watch_options_parse(&usage, argc, argv, &settings, error);
	if (parsed != 0)
		return parsed < 0 ? -1 : 0;
	if (settings.oneshot)
		return error_usage(error, "a drill tests the watchdog; leave out --mode oneshot");
	if (perf_options.dry_run)
		return supervisor_describe(&settings, error);
	return drill_run(&settings, error);
}
