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

/* Afterwards. Unless thread is negative, only that walked thread's pieces count. */
const struct piece *shares_longest_piece(const struct walk *walk, const struct incident *incident,
					 int share, int thread);

/* The trace tells a thread's names at that time and its priority, and only /proc its policy and
 * cgroup. */
void shares_describe_task(const struct task_tree *tasks, const struct incident *incident, int tid,
			  int16_t prio, int64_t time_ns, struct suspect *task);
