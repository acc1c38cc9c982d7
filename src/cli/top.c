/*
 * poor-perf top: its options, made into a plan.
 */
#include "top/top.h"

#include <limits.h>

#include "cli/command.h"
#include "cli/scope.h"
#include "profile/event.h"
#include "top/sampler.h"
#include "top/snapshot_text.h"

#define DEFAULT_INTERVAL_NS (2 * SECOND_NS)
#define SHORTEST_INTERVAL_NS (100 * MILLISECOND_NS)
#define LONGEST_INTERVAL_NS MINUTE_NS
#define DEFAULT_LIMIT 20

static struct {
	char *interval, *count, *limit, *sort, *filter, *function, *event, *frequency;
	int plain, no_perf_maps;
} given;

static const struct poptOption options[] = {
	{ "interval", 0, POPT_ARG_STRING, &given.interval, 0, "time between snapshots (2s)",
	  "TIME" },
	{ "count", 0, POPT_ARG_STRING, &given.count, 0, "exit after so many snapshots", "N" },
	{ "sort", 0, POPT_ARG_STRING, &given.sort, 0, "the order of the rows (self)",
	  "self|total|function|process" },
	{ "filter", 0, POPT_ARG_STRING, &given.filter, 0,
	  "only rows whose process, function or file holds this", "TEXT" },
	{ "function", 0, POPT_ARG_STRING, &given.function, 0, "show this function's callers",
	  "NAME" },
	{ "plain", 0, POPT_ARG_NONE, &given.plain, 0, "print snapshots, even on a terminal", NULL },
	{ "limit", 0, POPT_ARG_STRING, &given.limit, 0, "rows of a printed snapshot; 0 is all (20)",
	  "N" },
	{ "event", 'e', POPT_ARG_STRING, &given.event, 0,
	  "what to sample (cycles, or else cpu-clock)", "EVENT" },
	{ "frequency", 'F', POPT_ARG_STRING, &given.frequency, 0, "samples a second (997)", "HZ" },
	{ "no-perf-maps", 0, POPT_ARG_NONE, &given.no_perf_maps, 0,
	  "do not have Java name its code", NULL },
	OPTIONS_INCLUDE(scope_option_table, "Scope (the whole machine):"),
	OPTIONS_INCLUDE(stack_option_table, "Stacks (always recorded):"),
	OPTIONS_INCLUDE(perf_option_table, "Running perf:"),
	POPT_TABLEEND,
};

static int read_options(struct top_plan *plan, struct error *error)
{
	if (plan->scope.command)
		return error_usage(error, "top watches what is running; for a command, use %s",
				   "poor-perf run");
	if (event_is_several(text_of(given.event)))
		return error_usage(error, "--event: give one event, since samples are added up");
	while (given.sort && strcmp(given.sort, top_order_names[plan->choice.order]) != 0)
		if (++plan->choice.order == ORDER_COUNT)
			return error_usage(error, "--sort: '%s' is no order; use %s", given.sort,
					   "self, total, function or process");
	if (options_time("--interval", given.interval, SHORTEST_INTERVAL_NS, &plan->interval_ns,
			 error) < 0 ||
	    options_int("--count", given.count, 1, INT_MAX, &plan->count, error) < 0 ||
	    options_int("--limit", given.limit, 0, INT_MAX, &plan->limit, error) < 0 ||
	    options_frequency(given.frequency, &plan->frequency_hz, error) < 0 ||
	    options_stacks(&plan->call_graph, &plan->inlined, &plan->options, error) < 0)
		return -1;
	if (plan->interval_ns > LONGEST_INTERVAL_NS)
		return error_usage(error, "--interval: %s is too long; the most is 1m",
				   given.interval);
	plan->options.no_perf_maps = given.no_perf_maps;
	plan->choice.filter = given.filter;
	plan->choice.function = given.function;
	plan->event = given.event ?: perf_default_event();
	plan->perf = perf_options.perf;
	plan->plain = given.plain;
	return 0;
}

int command_top(int argc, const char **argv, struct error *error)
{
	static const struct usage usage = { .operands = "[OPTION...]", .options = options };
	struct top_plan plan = { .frequency_hz = PERF_DEFAULT_FREQUENCY_HZ,
				 .call_graph = CALL_GRAPH_FP,
				 .interval_ns = DEFAULT_INTERVAL_NS,
				 .limit = DEFAULT_LIMIT };
	int parsed = scope_parse(&usage, argc, argv, NULL, &plan.scope, error);

	if (parsed)
		return parsed < 0 ? -1 : 0;
	if (read_options(&plan, error) < 0)
		return -1;
	if (!perf_options.dry_run)
		return top_run(&plan, error);
	top_sampler_print_command(&plan);
	return 0;
}
