/*
 * What perf cannot count, from the kernel's own accounts: how busy a CPU was (perf's clock runs on
 * while it idles), and for how long tasks waited for one.
 */
#pragma once

#include "perf/scope.h"
#include "stat/tally.h"
#include "sys/cgroup.h"

struct cpu_ticks {
	int64_t busy;
	int64_t all;
};

struct accounts {
	const struct scope *scope;
	struct cpu_ticks ticks[CPUS_MAX];
	struct cpu_ticks spent[CPUS_MAX]; /* in the latest interval */
	struct hashmap pressures;	  /* by cgroup; "" is the machine */
	char cgroup_root[PATH_MAX];
};

/* cgroups are those that rows will have. */
void accounts_init(struct accounts *accounts, const struct scope *scope,
		   const struct args *cgroups);
void accounts_free(struct accounts *accounts);

/* Reads the accounts: once at the start, and once at the end of each interval. */
void accounts_advance(struct accounts *accounts);

/* Gives a row of the latest interval whatever of BUSY_MS, CAPACITY_MS and PRESSURE_MS it has. */
void accounts_fill(const struct accounts *accounts, struct result *result);
