/*
 * Sets of CPUs, in the kernel's list notation ("0,2-3"), and this machine's own sets.
 */
#pragma once

#include <sched.h>

#include "sys/error.h"
#include "sys/text.h"

#define CPUS_MAX CPU_SETSIZE

/* Large enough for the longest list: every other CPU. */
struct cpus_label {
	char string[CPUS_MAX * 4];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): cpu is the name of a variable to declare */
#define FOR_EACH_CPU(cpu, set)                                                                     \
	for (int cpu = cpus_next(set, -1); (cpu) >= 0; (cpu) = cpus_next(set, cpu))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The first CPU of set above cpu, or -1. */
int cpus_next(const cpu_set_t *set, int cpu);

/* The highest CPU of set, or -1. */
int cpus_last(const cpu_set_t *set);

bool cpus_has(const cpu_set_t *set, int cpu);
void cpus_add(cpu_set_t *set, int cpu);
cpu_set_t cpus_only(int cpu);
cpu_set_t cpus_without(const cpu_set_t *set, const cpu_set_t *unwanted);

int cpus_parse(struct text list, cpu_set_t *set, struct error *error);
struct cpus_label cpus_format(const cpu_set_t *set);

int cpus_online(cpu_set_t *set, struct error *error);

/* Each of these is empty where the kernel has no such feature, or it is not in use. */
cpu_set_t cpus_isolcpus(void);
cpu_set_t cpus_nohz_full(void);
cpu_set_t cpus_partitioned(void); /* isolated cpuset partitions; Linux shows them from 6.7 */

/* All three together. */
cpu_set_t cpus_isolated(void);

/* The list in a file of the kernel's; empty if there is none. */
cpu_set_t cpus_listed_in(const char *path);

/* Where the calling thread may pin itself, whatever its affinity is now. */
cpu_set_t cpus_of_cpuset(void);

/* The calling thread's affinity without the isolated CPUs, unless it has no others. */
cpu_set_t cpus_housekeeping(void);

/* Parses a list, or "all", of this machine's CPUs, and refuses an absent or offline one. */
int cpus_select(const char *list, cpu_set_t *set, struct error *error);
