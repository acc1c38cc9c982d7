/*
 * What a measurement covers: the machine, some CPUs, processes, a cgroup or a command; in which
 * mode of the CPU; and for how long. Zeroed, it is the whole machine until a signal comes.
 */
#pragma once

#include "sys/args.h"
#include "sys/cpus.h"

enum scope_mode { SCOPE_BOTH_MODES, SCOPE_USER, SCOPE_KERNEL };

/* Its strings are borrowed. */
struct scope {
	cpu_set_t cpus;	    /* empty for all of them */
	const char *pids;   /* "12,34" */
	const char *cgroup; /* below the hierarchy's mount point */
	const char *const *command;
	bool command_only_times; /* the machine is measured, for as long as the command runs */
	enum scope_mode mode;
	int64_t duration_ns; /* 0 for no limit */
};

/* Whether perf follows threads wherever they run, instead of watching CPUs. */
bool scope_follows_threads(const struct scope *scope);

/* Adds perf's options for the CPUs, the processes and the mode. */
void scope_args(const struct scope *scope, struct args *args);

/* For events that belong to no process: refuses --pid and --cgroup, and a command only times. */
int scope_widen(struct scope *scope, const char *reason, struct error *error);
