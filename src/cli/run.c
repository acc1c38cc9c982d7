/*
 * poor-perf run: its options, made into a plan.
 */
#include <limits.h>
#include <sched.h>
#include <stdlib.h>

#include "cli/command.h"
#include "cli/pids.h"
#include "perf/interpreter.h"
#include "run/run.h"

#define DEFAULT_DURATION_NS (5 * SECOND_NS)
/* Half the usual rate: in a virtual machine, a sample with a stack costs the command 35 us. */
#define DEFAULT_FREQUENCY_HZ 499
#define JOBS_MAX 256
#define DEFAULT_JOBS_MAX 8

static struct {
	char *output, *log_size, *duration, *frequency, *min_wait, *jobs;
	char **events;
	int no_log, arguments;
} given;

static const struct poptOption options[] = {
	{ "output", 'o', POPT_ARG_STRING, &given.output, 0,
	  "a new directory for the results (results/DATE_HOST_COMMAND)", "DIR" },
	OPTIONS_INCLUDE(pid_option_table, NULL),
	{ "duration", 0, POPT_ARG_STRING, &given.duration, 0, "how long to stay attached (5s)",
	  "TIME" },
	{ "frequency", 'F', POPT_ARG_STRING, &given.frequency, 0,
	  "samples a second of a running thread (499)", "HZ" },
	{ "event", 'e', POPT_ARG_ARGV, &given.events, 0,
	  "one more event, with a flame graph of its own; may be repeated", "EVENT" },
	{ "min-wait", 0, POPT_ARG_STRING, &given.min_wait, 0,
	  "count shorter waits together, without their stacks (0)", "TIME" },
	{ "arguments", 0, POPT_ARG_NONE, &given.arguments, 0,
	  "record each process's arguments, which may hold secrets", NULL },
	{ "jobs", 'j', POPT_ARG_STRING, &given.jobs, 0,
	  "flame graphs to draw at once (one a CPU, up to 8)", "N" },
	{ "no-log", 0, POPT_ARG_NONE, &given.no_log, 0,
	  "leave the command's output alone, and do not log it", NULL },
	{ "log-size", 0, POPT_ARG_STRING, &given.log_size, 0,
	  "end each log at this size; the output goes on (no limit)", "SIZE" },
	OPTIONS_INCLUDE(record_option_table, NULL),
	OPTIONS_INCLUDE(perf_option_table, NULL),
	POPT_TABLEEND,
};

static const struct usage usage = {
	.operands = "[OPTION...] {-- COMMAND [ARGUMENT...] | --pid LIST}",
	.options = options,
	.takes_operands = true,
	.ends_at_operand = true,
};

static int default_jobs(void)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) < 0)
		return DEFAULT_JOBS_MAX;
	return MIN(CPU_COUNT(&allowed), DEFAULT_JOBS_MAX);
}

static int plan_target(struct run_plan *plan, const char **operands, struct error *error)
{
	if (*operands && pids_are_given())
		return error_usage(error, "give either a command or --pid, not both");
	if (pids_choose(&plan->pids, error) < 0)
		return -1;
	if (plan->pids)
		return 0;
	if (!*operands)
		return error_usage(error, "nothing to profile; give -- COMMAND, or --pid");
	if (given.duration)
		return error_usage(error, "--duration goes with --pid; %s",
				   "to cut a command short, run it under timeout(1)");
	plan->command = operands;
	return 0;
}

int command_run(int argc, const char **argv, struct error *error)
{
	static const char *const no_events[] = { NULL };
	struct run_plan plan = { .duration_ns = DEFAULT_DURATION_NS,
				 .frequency_hz = DEFAULT_FREQUENCY_HZ,
				 .jobs = default_jobs() };
	const char **operands;
	int parsed = options_parse(&usage, argc, argv, &operands, error);

	/* Only now is it known that a -p is ours, and not one of a command that follows no "--". */
	if (!parsed && *operands && pids_are_given()) {
		given.events = NULL;
		pids_join_words(&argc, argv);
		parsed = options_parse(&usage, argc, argv, &operands, error);
	}
	if (parsed)
		return parsed == OPTIONS_ANSWERED ? 0 : -1;
	if (plan_target(&plan, operands, error) < 0 ||
	    options_time("--duration", given.duration, MILLISECOND_NS, &plan.duration_ns, error) ||
	    options_time("--min-wait", given.min_wait, 0, &plan.min_wait_ns, error) ||
	    options_frequency(given.frequency, &plan.frequency_hz, error) ||
	    options_size("--log-size", given.log_size, &plan.log_bytes, error) ||
	    options_int("--jobs", given.jobs, 1, JOBS_MAX, &plan.jobs, error) ||
	    options_stacks(&plan.call_graph, &plan.inlined, &plan.options, error))
		return -1;
	plan.call_graph = plan.call_graph ?: interpreter_call_graph(plan.command, &plan.options);
	plan.output = given.output;
	plan.logs_output = !given.no_log;
	plan.keeps_arguments = given.arguments;
	plan.perf = perf_options.perf;
	plan.events = given.events ? (const char *const *)given.events : no_events;
	return perf_options.dry_run ? run_print_commands(&plan, error) : run_profile(&plan, error);
}
