#include "perf/scope.h"

bool scope_follows_threads(const struct scope *scope)
{
	return scope->pids || (scope->command && !scope->command_only_times);
}

void scope_args(const struct scope *scope, struct args *args)
{
	if (scope->mode != SCOPE_BOTH_MODES)
		args_add(args, scope->mode == SCOPE_USER ? "--all-user" : "--all-kernel");
	if (scope->pids)
		args_add(args, "-p", scope->pids);
	else if (CPU_COUNT(&scope->cpus))
		args_add(args, "-C", cpus_format(&scope->cpus).string);
	else if (!scope_follows_threads(scope))
		args_add(args, "-a");
}

int scope_widen(struct scope *scope, const char *reason, struct error *error)
{
	if (scope->pids || scope->cgroup)
		return error_usage(error, "%s; leave out %s", reason,
				   scope->pids ? "--pid" : "--cgroup");
	scope->command_only_times = true;
	return 0;
}
