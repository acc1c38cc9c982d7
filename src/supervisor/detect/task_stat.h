/*
 * One thread's stat and cgroup files in /proc.
 */
#pragma once

#include "profile/incident.h"

struct task_stat {
	char name[TASK_NAME_BYTES];
	char state; /* 'R' for runnable, 'Z' for ended */
	int parent;
	int cpu;
	int priority;
	int nice;
	enum policy policy;
};

bool task_stat_parse(struct text line, struct task_stat *task);

/* The path that says most among the lines of a cgroup file. */
void task_stat_parse_cgroup(struct text lines, char cgroup[CGROUP_BYTES]);
