#include "perf/script/command.h"

#include "perf/perf.h"
#include "ui/quote.h"

#define FIELDS "+pid,+period,+ip,+sym,+dso"

void script_args(const struct script_plan *plan, const char *cache, bool chooses_fields,
		 struct args *args)
{
	perf_args(args, plan->perf, *cache ? "--buildid-dir" : "script");
	if (*cache)
		args_add(args, cache, "script");
	args_add(args, "-i", plan->data_path, "--force", "--ns");

	/* Added to the default, which leaves out whatever was not recorded. */
	if (chooses_fields)
		args_add(args, "-F", plan->no_payloads ? FIELDS ",-trace,-addr" : FIELDS);
	args_add(args, "--show-task-events", "--show-mmap-events", "--show-lost-events");
	if (plan->switches)
		args_add(args, "--show-switch-events");
	args_add(args, plan->inlined ? "--inline" : "--no-inline");
	if (!plan->stacks)
		args_add(args, "--hide-call-graph");
}

void script_print_command(const struct script_plan *plan)
{
	struct args args = { 0 };

	script_args(plan, "", true, &args);
	quote_print_command(&args);
	args_free(&args);
}
