/*
 * The threads that a trace mentions: their processes, parents and names. Zeroed, it is empty.
 */
#pragma once

#include "profile/sample.h"
#include "profile/trace.h"
#include "sys/hashmap.h"

#define KTHREADD_PID 2

struct known_task {
	int pid;			  /* 0 if unknown, as is the parent */
	int parent;			  /* of its process */
	int64_t born_ns;		  /* 0 if it was there before the recording */
	bool realtime;			  /* some switch showed it with a real-time priority */
	char name[KERNEL_COMM_BYTES + 1]; /* its latest */
	int64_t renamed_ns;		  /* when it took that name; or 0 */
	int64_t seen_ns;		  /* when the trace last gave its name; or 0 */
};

struct former_name {
	int tid;
	int64_t until_ns;
	char name[KERNEL_COMM_BYTES + 1];
};

struct task_tree {
	struct hashmap by_tid;
	struct former_name *former_names; /* those of one thread are in order of time */
	size_t former_count;
	size_t former_capacity;
};

/* Takes in a fork, or a new name. Each of these three is given its facts in order of time. */
void task_tree_add(struct task_tree *tree, const struct task_event *event);

void task_tree_add_trace(struct task_tree *tree, const struct trace_event *event);

void task_tree_add_former_name(struct task_tree *tree, const struct former_name *former);

void task_tree_copy(struct task_tree *to, const struct task_tree *from);

/* "" if it is not known. */
const char *task_tree_name_at(const struct task_tree *tree, int tid, int64_t time_ns);

/* Never NULL: a thread that is not known has only zeros. Valid until the next addition. */
const struct known_task *task_tree_find(const struct task_tree *tree, int tid);

/* The thread's process, or failing that the thread itself. */
int task_tree_pid(const struct task_tree *tree, int tid);

/* The thread of that process that has that name, or -1. */
int task_tree_thread_named(const struct task_tree *tree, int pid, const char *name);

/* Whether the thread belongs to that process, or to one of its descendants. */
bool task_tree_descends(const struct task_tree *tree, int tid, int ancestor);

bool task_tree_is_kernel_thread(const struct task_tree *tree, int tid);

/* Whether a task's name, which the kernel may have cut short, matches a name or a shell pattern. */
bool task_name_matches(const char *name, const char *pattern);

/* Whether its name or its process's matches one of the patterns, which end with NULL. */
bool task_tree_matches(const struct task_tree *tree, int tid, const char *const *patterns);

void task_tree_free(struct task_tree *tree);

/* By its id or by that name. The list of ids and patterns ends with NULL, or is NULL. */
bool task_is_among(int tid, const char *name, const char *const *threads);
