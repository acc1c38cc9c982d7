/*
 * What poor-perf run was asked to do, validated. It borrows its strings.
 */
#pragma once

#include "perf/perf.h"
#include "sys/clock.h"

struct run_plan {
	const char *const *command; /* NULL when attaching */
	const char *pids;	    /* "12,34"; NULL with a command */
	int64_t duration_ns;	    /* when attaching */

	const char *output; /* NULL for a new directory under results/ */
	bool logs_output;
	int64_t log_bytes; /* of each log; 0 for no limit */
	bool keeps_arguments;
	int jobs;

	const char *perf;
	int frequency_hz;
	enum call_graph call_graph;
	struct record_options options;
	bool inlined;
	const char *const *events; /* of --event; ends with NULL */
	int64_t min_wait_ns;
};

static inline int64_t run_period_ns(const struct run_plan *plan)
{
	return SECOND_NS / plan->frequency_hz;
}

static inline int64_t run_limit_bytes(const struct run_plan *plan)
{
	return record_limit_bytes(&plan->options, plan->call_graph == CALL_GRAPH_DWARF);
}

static inline bool run_plan_has_event(const struct run_plan *plan, const char *name)
{
	for (const char *const *event = plan->events; *event; event++)
		if (!strcmp(*event, name))
			return true;
	return false;
}
