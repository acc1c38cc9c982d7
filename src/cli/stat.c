/*
 * poor-perf stat: its options, and which of them go together.
 */
#include <sys/stat.h>

#include "cli/command.h"
#include "cli/scope.h"
#include "stat/stat.h"
#include "sys/clock.h"
#include "ui/json.h"

#define SHORTEST_INTERVAL_NS (10 * MILLISECOND_NS)
#define LONGEST_INTERVAL_NS (24 * HOUR_NS)

static struct {
	char *interval;
	int per_cpu;
	int per_cgroup;
	const char **events;
	int csv;
	int json;
	char *input;
	char *output;
} given;

static const struct poptOption options[] = {
	{ "interval", 0, POPT_ARG_STRING, &given.interval, 0, "time between rows (1s)", "TIME" },
	{ "per-cpu", 0, POPT_ARG_NONE, &given.per_cpu, 0, "a row for each CPU", NULL },
	{ "per-cgroup", 0, POPT_ARG_NONE, &given.per_cgroup, 0,
	  "a row for each cgroup or container", NULL },
	{ "event", 'e', POPT_ARG_ARGV, &given.events, 0,
	  "count these events or {groups}; may be repeated", "LIST" },
	{ "csv", 0, POPT_ARG_NONE, &given.csv, 0, "print CSV", NULL },
	{ "json", 0, POPT_ARG_NONE, &given.json, 0, "print a JSON object on each line", NULL },
	{ "input", 0, POPT_ARG_STRING, &given.input, 0, "read saved output of perf stat -x",
	  "FILE" },
	{ "output", 'o', POPT_ARG_STRING, &given.output, 0, "write there, not to standard output",
	  "FILE" },
	OPTIONS_INCLUDE(stderr_option_table, NULL),
	OPTIONS_INCLUDE(scope_option_table, "Scope (the whole machine, until Ctrl-C):"),
	OPTIONS_INCLUDE(perf_option_table, "Running perf:"),
	POPT_TABLEEND,
};

static void print_sets(void)
{
	puts("\nSets (cpu, unless --event is given):");
	for (const struct set *set = sets; set->name; set++)
		printf("  %-9s %s\n", set->name, set->summary);
}

static int read_plan(const char **operands, struct stat_plan *plan, struct error *error)
{
	if (operands[0] && operands[1])
		return error_usage(error, "unexpected argument '%s'; a command goes after --",
				   operands[1]);
	if (operands[0] && !(plan->set = set_find(operands[0], error)))
		return -1;
	if (given.csv && given.json)
		return error_usage(error, "--csv and --json exclude each other");
	if (given.json && json_require("--json", error) < 0)
		return -1;
	plan->format = given.json ? PRINT_JSON : given.csv ? PRINT_CSV : PRINT_TABLE;
	plan->events = given.events;
	plan->per_cpu = given.per_cpu;
	plan->per_cgroup = given.per_cgroup;
	plan->output = given.output;
	plan->to_stderr = scope_prints_to_stderr(&plan->scope, given.output);
	if (plan->to_stderr && given.output)
		return error_usage(error, "--stderr and --output exclude each other");
	plan->perf = perf_options.perf;
	plan->dry_run = perf_options.dry_run;
	if (options_time("--interval", given.interval, SHORTEST_INTERVAL_NS, &plan->interval_ns,
			 error) < 0)
		return -1;
	if (plan->interval_ns > LONGEST_INTERVAL_NS)
		return error_usage(error, "--interval: %s is too long; the most is a day",
				   given.interval);
	return 0;
}

static int check_replay(const struct stat_plan *plan, struct error *error)
{
	const struct scope *scope = &plan->scope;
	struct stat input, output;

	if (given.interval || plan->events || plan->per_cpu || plan->per_cgroup || plan->dry_run ||
	    scope->pids || scope->command || scope->cgroup || scope->mode ||
	    CPU_COUNT(&scope->cpus))
		return error_usage(error, "--input shows what was counted, as it was counted; %s",
				   "it takes only a set, --duration, --csv, --json and --output");
	if (plan->output && stat(given.input, &input) == 0 && stat(plan->output, &output) == 0 &&
	    input.st_dev == output.st_dev && input.st_ino == output.st_ino)
		return error_usage(error, "--output would overwrite the input; name another file");
	return 0;
}

static int check_network(const struct stat_plan *plan, struct error *error)
{
	if (plan->per_cpu || plan->per_cgroup || plan->events || plan->scope.mode ||
	    CPU_COUNT(&plan->scope.cpus))
		return error_usage(error, "'%s' is counted for network namespaces; leave out %s",
				   plan->set->name,
				   "--cpu, --per-cpu, --per-cgroup, --event, --user and --kernel");
	return 0;
}

static int check_count(struct stat_plan *plan, struct error *error)
{
	const struct set *set = plan->set;
	struct scope *scope = &plan->scope;

	if (set && set->of_network)
		return check_network(plan, error);
	if (set && set->kernel_only && scope->mode == SCOPE_USER)
		return error_usage(error, "all that '%s' counts is in the kernel; leave out --user",
				   set->name);
	if (set && set->per_socket) {
		if (plan->per_cpu || plan->per_cgroup || scope->mode || CPU_COUNT(&scope->cpus))
			return error_usage(error, "'%s' is counted for whole sockets; leave out %s",
					   set->name,
					   "--cpu, --per-cpu, --per-cgroup, --user and --kernel");
		return scope_widen(scope, "a memory controller cannot tell processes apart", error);
	}
	if ((plan->per_cpu || plan->per_cgroup) && scope_follows_threads(scope))
		return error_usage(error, "%s divides the machine, not %s; give --duration instead",
				   plan->per_cpu ? "--per-cpu" : "--per-cgroup",
				   scope->pids ? "a process" : "a command");
	return 0;
}

int command_stat(int argc, const char **argv, struct error *error)
{
	static const struct usage usage = { .operands = "[SET] [OPTION...] [-- COMMAND...]",
					    .options = options,
					    .more_help = print_sets,
					    .takes_operands = true };
	struct stat_plan plan = { .interval_ns = SECOND_NS };
	const char **operands;
	int parsed = scope_parse(&usage, argc, argv, &operands, &plan.scope, error);

	if (parsed)
		return parsed < 0 ? -1 : 0;
	if (read_plan(operands, &plan, error) < 0)
		return -1;
	if (given.input)
		return check_replay(&plan, error) < 0 ? -1 : stat_replay(&plan, given.input, error);
	if (!plan.set && !plan.events)
		plan.set = sets;
	return check_count(&plan, error) < 0 ? -1 : stat_count(&plan, error);
}
