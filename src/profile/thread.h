/*
 * The messages of a run: the life of each thread, its execs, and the totals. Times are on the
 * samples' clock. A negative number and an empty string are unknown.
 */
#pragma once

#include "profile/incident.h"

/* The event of the rows that divide up each thread's lifetime. Its weights are nanoseconds. */
#define WALL_CLOCK_EVENT "wall-clock"

/* That of the waits alone, as ask saves them. */
#define OFF_CPU_EVENT "off-cpu"

/* In brackets, the frame of a row that is a sum of waits, and so no interval. */
#define SHORT_WAITS "short waits"

/* Written when the thread ends, after all its rows: from then on its id may be another's. */
struct thread {
	int pid;
	int tid;
	int parent_pid;
	int parent_tid;
	char name[TASK_NAME_BYTES]; /* the last that it had */
	int64_t start_ns;
	int64_t end_ns;
	int exited; /* 0 if it outlived the recording */
	int64_t running_ns;
	int64_t preempted_ns;
	int64_t blocked_ns;
	char *created_by; /* the parent's stack: root first, joined by ';' */
	char *arguments;  /* of a main thread's last program, with run --arguments */
};

struct thread_exec {
	int pid;
	int tid;
	int64_t time_ns;
	char name[TASK_NAME_BYTES];
};

/* The sums over all the threads of a run, and how its command ended. Written last. */
struct run_totals {
	int64_t wall_ns;
	int64_t running_ns;
	int64_t preempted_ns;
	int64_t blocked_ns;
	int64_t threads;
	int64_t processes;
	int exit_status;
	int signal;
};

/* The time that one function of the threads of one name has on the critical path. */
struct path_share {
	char thread[TASK_NAME_BYTES];
	char *state;
	char *function;
	int64_t ns;
};

/* Starts a message that says in plain words what the run could not see. */
#define RUN_WARNING "warning: "

extern const struct message_form thread_form, thread_exec_form, run_totals_form, path_share_form;
