/*
 * The life of one thread, as the "thread:" and "exec:" messages of a run tell it. Times are on the
 * samples' clock. A negative number and an empty string are unknown.
 */
#pragma once

#include "profile/incident.h"

/* The event of the rows that share out each thread's lifetime. Its weights are nanoseconds. */
#define WALL_CLOCK_EVENT "wall-clock"

/* Written when the thread ends, after all its rows: from then on its id may be another's. */
struct thread {
	int pid;
	int tid;
	int parent_pid;
	int parent_tid;
	char name[TASK_NAME_BYTES]; /* its last */
	int64_t start_ns;
	int64_t end_ns;
	int exited; /* 0 if it outlived the recording */
	int64_t running_ns;
	int64_t preempted_ns;
	int64_t blocked_ns;
	char *created_by; /* the parent's stack: root first, joined by ';' */
};

struct thread_exec {
	int pid;
	int tid;
	int64_t time_ns;
	char name[TASK_NAME_BYTES];
};

extern const struct message_form thread_form, thread_exec_form;
