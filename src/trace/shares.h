/*
 * Gives each piece of a walk to one owner, and adds the pieces up into an incident's shares.
 */
#pragma once

#include "trace/walk.h"

/*
 * The walk has at least one piece. The incident's stall gets the walk's start and end, and one span
 * for each piece. An interrupt's share gets its handler's address; functions are named later.
 */
void shares_add(const struct walk *walk, struct incident *incident);

/* The trace tells a thread's names and priority, and only /proc its policy and cgroup. */
void shares_describe_task(const struct task_tree *tasks, const struct incident *incident, int tid,
			  int16_t prio, struct suspect *task);
