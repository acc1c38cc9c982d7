/*
 * Groups a parent and its short-lived children into one culprit: a shell script, a build, a server
 * that forks. Zeroed, there are no families.
 *
 * The children's own children count too. There is no family if one child, with its descendants, has
 * over half of the children's time.
 */
#pragma once

#include "trace/task_tree.h"

struct families {
	const struct task_tree *tasks;
	int64_t born_after_ns;	 /* an older process is nobody's short-lived child */
	struct hashmap members;	 /* by pid and whether real-time: the process's time */
	struct hashmap children; /* by the parent's pid, likewise: its children's totals */
};

/* A thread that ran in the stall. Real-time and normal ones make separate families. */
void families_add(struct families *families, int tid, bool realtime, int64_t ns);

/* The pid of the parent that stands for the thread's family; 0 if it is in none. */
int families_head(const struct families *families, int tid, bool realtime);

void families_free(struct families *families);
