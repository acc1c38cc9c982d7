#include "cli/scope.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/pids.h"
#include "sys/cgroup.h"
#include "sys/clock.h"
#include "ui/log.h"

#define SHORTEST_DURATION_NS (10 * MILLISECOND_NS)

static struct {
	char *cpus;
	int all_cpus;
	char *cgroup;
	int user;
	int kernel;
	char *duration;
	int to_stderr;
} given;

const struct poptOption scope_option_table[] = {
	{ "all-cpus", 'a', POPT_ARG_NONE, &given.all_cpus, 0,
	  "the whole machine, even while a command runs", NULL },
	{ "cpu", 'C', POPT_ARG_STRING, &given.cpus, 0, "only these CPUs: 1, or 0,2-3", "LIST" },
	OPTIONS_INCLUDE(pid_option_table, NULL),
	{ "cgroup", 0, POPT_ARG_STRING, &given.cgroup, 0, "only this cgroup, and those below it",
	  "NAME" },
	{ "user", 0, POPT_ARG_NONE, &given.user, 0, "only user mode", NULL },
	{ "kernel", 0, POPT_ARG_NONE, &given.kernel, 0, "only kernel mode", NULL },
	{ "duration", 0, POPT_ARG_STRING, &given.duration, 0, "stop after this long", "TIME" },
	POPT_TABLEEND,
};

const struct poptOption stderr_option_table[] = {
	{ "stderr", 0, POPT_ARG_NONE, &given.to_stderr, 0,
	  "print to standard error, and leave standard output to the command", NULL },
	POPT_TABLEEND,
};

bool scope_prints_to_stderr(const struct scope *scope, bool has_other_output)
{
	if (!given.to_stderr && !has_other_output && scope->command && !perf_options.dry_run &&
	    !isatty(STDOUT_FILENO))
		log_info("the results follow the command's own output; --stderr keeps them apart");
	return given.to_stderr;
}

/* Accepts the name as /proc/PID/cgroup spells it, or the whole path of its directory. */
static int find_cgroup(const char *name, struct scope *scope, struct error *error)
{
	char mount_point[PATH_MAX];
	char procs[2 * PATH_MAX];

	if (!*name)
		return error_usage(error, "--cgroup needs a name, such as system.slice");
	if (cgroup_mount_point(mount_point, error) < 0)
		return -1;
	if (text_starts_with(text_of(name), mount_point))
		name += strlen(mount_point);
	name += strspn(name, "/");
	if (!cgroup_suits_perf(name))
		return error_usage(error, "--cgroup: perf cannot be given '%s'; %s", name,
				   "name one cgroup, without commas or wildcards");
	snprintf(procs, sizeof(procs), "%s/%s/cgroup.procs", mount_point, name);
	if (access(procs, F_OK) < 0)
		return error_set(error, "--cgroup: there is no cgroup '%s' in %s; %s", name,
				 mount_point, "/proc/PID/cgroup names that of a process");
	/* The root holds everything, and perf would count the idle task as part of it. */
	scope->cgroup = *name ? name : NULL;
	return 0;
}

static int check_combination(const struct scope *scope, struct error *error)
{
	if (scope->command && !*scope->command)
		return error_usage(error, "no command follows --");
	if (given.user && given.kernel)
		return error_usage(error, "--user and --kernel exclude each other; %s",
				   "give neither for both");
	if ((pids_are_given() &&
	     (scope->command || given.all_cpus || given.cpus || given.cgroup)) ||
	    (scope->command && given.cgroup))
		return error_usage(error, "choose one scope: %s",
				   "--cpu or --cgroup (or both), --pid or --comm, or a command");
	return 0;
}

int scope_parse(const struct usage *usage, int argc, const char **argv, const char ***operands,
		struct scope *scope, struct error *error)
{
	int ours = 0;
	int result;

	pids_join_words(&argc, argv);
	while (ours < argc && strcmp(argv[ours], "--") != 0)
		ours++;
	argv[ours] = NULL;
	result = options_parse(usage, ours, argv, operands, error);
	if (result)
		return result;
	*scope = (struct scope){ .command = ours < argc ? argv + ours + 1 : NULL,
				 .command_only_times =
					 ours < argc && (given.all_cpus || given.cpus) };
	if (given.user || given.kernel)
		scope->mode = given.user ? SCOPE_USER : SCOPE_KERNEL;
	if (check_combination(scope, error) < 0 ||
	    options_time("--duration", given.duration, SHORTEST_DURATION_NS, &scope->duration_ns,
			 error) < 0)
		return -1;
	if (given.cpus && cpus_select(given.cpus, &scope->cpus, error) < 0)
		return error_prefix(error, "--cpu");
	if (pids_choose(&scope->pids, error) < 0)
		return -1;
	return given.cgroup ? find_cgroup(given.cgroup, scope, error) : 0;
}
