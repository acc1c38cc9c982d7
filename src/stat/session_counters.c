#include "stat/session_counters.h"

#include "perf/perf.h"
#include "stat/set.h"

int session_counters_prepare(struct session_counters *counters, const char *set_name,
			     const char *perf, struct error *error)
{
	*counters = (struct session_counters){ .set = set_find(set_name, error), .perf = perf };
	if (!counters->set ||
	    set_add_events(counters->set, perf, false, &counters->events, error) < 0)
		return error_prefix(error, "--stat");
	return 0;
}

void session_counters_args(const struct session_counters *counters, const cpu_set_t *cpus,
			   const char *path, struct args *args)
{
	perf_args(args, counters->perf, "stat");
	args_add(args, "-x;", "-o", path);
	args_add_all(args, (const char *const *)counters->events.argv);
	args_add(args, "-e", "duration_time");
	if (counters->set->per_socket)
		args_add(args, "--per-socket", "-a");
	else
		args_add(args, "-A", "-C", cpus_format(cpus).string);
}
