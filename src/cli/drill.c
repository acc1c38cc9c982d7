/*
 * poor-perf drill [OPTION...]
 */
#include "selftest/drill.h"

#include "cli/command.h"
#include "cli/watch_options.h"
#include "supervisor/supervisor.h"
#include "sys/clock.h"

static char *stage_given;

static const struct poptOption options[] = {
	{ "stage", 0, POPT_ARG_STRING, &stage_given, 0, "the stall to stage (hog)",
	  "hog|burst|inversion|overrun" },
	OPTIONS_INCLUDE(watch_option_table, NULL),
	POPT_TABLEEND,
};

static const struct usage usage = {
	.operands = "[OPTION...]\n\n"
		    "Stages a stall on one CPU, and checks that the watchdog names the culprit.\n"
		    "Here --cpu defaults to the last CPU, and --duration to 1.\n",
	.options = options,
};

int command_drill(int argc, const char **argv, struct error *error)
{
	struct settings settings = watch_options_defaults();
	const struct drill_stage *stage;
	const cpu_set_t ours = cpus_housekeeping();
	const char *const *own_threads;
	int parsed;

	settings.duration_ns = SECOND_NS;
	settings.control = settings.output = NULL;
	if (CPU_COUNT(&ours))
		settings.cpus = cpus_only(cpus_last(&ours));
	parsed = watch_options_parse(&usage, argc, argv, NULL, error);
	if (parsed != 0)
		return parsed < 0 ? -1 : 0;
	stage = drill_stage_named(stage_given ?: "hog");
	if (!stage)
		return error_usage(
			error, "--stage: '%s' is no stall; use hog, burst, inversion or overrun",
			stage_given);
	stage->adapt(&settings);
	own_threads = settings.threads;
	if (watch_options_apply(&settings, error) < 0)
		return -1;
	if (settings.threads != own_threads)
		return error_usage(error, "a drill watches its own threads; leave out --thread");
	if (settings.oneshot)
		return error_usage(error, "a drill tests the watchdog; leave out --mode oneshot");
	if (perf_options.dry_run)
		return supervisor_describe(&settings, error);
	return drill_run(&settings, stage, error);
}
