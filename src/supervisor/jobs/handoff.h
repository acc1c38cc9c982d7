/*
 * What the supervisor and its worker share: a file in memory, which is the worker's standard input.
 * It starts with the outcome, which both map, and goes on with the job, as a profile's messages.
 */
#pragma once

#include "supervisor/record/job.h"
#include "supervisor/settings.h"

/* The converter is a worker if it is started under this name. */
#define WORKER_NAME PACKAGE_NAME "-work"

/* What the worker does about an output that is blocked, or broken. */
enum patience {
	PATIENCE_ENDLESS,    /* the watch goes on: a failed write is retried until it works */
	PATIENCE_NO_RETRIES, /* the last session: a blocked output is waited for, a broken one not
			      */
	PATIENCE_NONE,	     /* we were asked to stop */
};

/* What is counted of an incident. */
struct outcome_stall {
	struct stall stall;
	int64_t alike; /* so many more are counted with it */
	enum cause cause;
	bool unsampled; /* a heartbeat's stall that has a session, and no sample in it */
	int64_t share_ns[SHARE_KIND_COUNT];
};

/* While a worker runs, the supervisor changes only patience and failures. */
struct outcome {
	_Atomic enum patience patience;
	bool output_gone;
	bool output_blocked; /* the last worker gave up waiting for it */

	/* The rest is of one assignment. */
	bool started;
	_Atomic bool judged;  /* the verdicts are logged, and all from the judgement on is final */
	_Atomic bool waiting; /* for the output */
	bool finished;	      /* the job needs no other worker */
	bool spooled;
	bool written;
	_Atomic int failures;
	_Atomic int child; /* the pid of the perf script that the worker waits for; or 0 */

	struct judgement judgement;
	int64_t lost_samples;
	int refused_lines;
	int64_t omitted_stalls; /* that a search found, and had no room for */
	size_t stall_count;
	struct outcome_stall stalls[WINDOW_MOST_MISSES]; /* last, since most are never touched */
};

enum worker_task {
	TASK_WRITE,    /* judge the job, unless it is spooled, and write its session */
	TASK_SPOOL,    /* judge it ahead of its turn, and leave its session in a file */
	TASK_SALVAGE,  /* as TASK_WRITE, but keep the recording in place of running perf script */
	TASK_ESTIMATE, /* without the converter: write it from the snapshot, and keep perf's files
			*/
	TASK_RUN_HOOK, /* on the job's document; the rest of the job is empty */
};

struct assignment {
	struct settings settings; /* only those that a worker needs are passed on */
	struct job job;
	enum worker_task task;
	int log_fd;
};

/* Puts the session's incidents, as they are now, in the outcome. */
void handoff_note_stalls(struct outcome *outcome, const struct session *session);

/* Makes the file, and returns its descriptor. */
int handoff_create(struct error *error);

struct outcome *handoff_map(int fd, struct error *error);

int handoff_write(int fd, const struct assignment *assignment, struct error *error);

/* The assignment's memory lasts until exit. */
int handoff_read(int fd, struct assignment *assignment, struct error *error);
