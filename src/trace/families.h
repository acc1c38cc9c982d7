/*
 * A parent that works through short-lived children is one culprit with them: a shell script, a
 * build, a server that forks. Zeroed, there are none.
 */
#pragma once

#include "trace/task_tree.h"

struct families {
	const struct task_tree *tasks;
	int64_t born_after_ns;	 /* an older process is nobody's short-lived child */
	struct hashmap members;	 /* from a process, and a class, to its time */
	struct hashmap children; /* from a parent, and a class, to the totals of those */
};

/* A thread that ran in the stall. Real-time and normal ones make separate families. */
void families_add(struct families *families, int tid, bool realtime, int64_t ns);

/* The pid of the parent that stands for the thread's family; 0 if it is in none. */
int families_head(const struct families *families, int tid, bool realtime);

void families_free(struct families *families);
