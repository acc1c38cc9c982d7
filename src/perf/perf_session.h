/*
 * The one driver of a perf that measures: starts it, learns when it is ready, stops it in good
 * order, and kills it if it hangs. Zeroed, a session is idle.
 *
 * As a rule perf is told what to do on its control channel. The watchdog's perfs are tied to us
 * instead: their command is `cat`, on pipes. perf starts its command once it is measuring, so cat's
 * echo says that it is; a stream's perf, whose standard output is taken, says so by reading a
 * command. Closing the pipe ends it, and so does our death, even where file
 * capabilities cancel the parent-death signal. That works with every version of perf.
 */
#pragma once

#include "perf/control.h"
#include "perf/record_spec.h"
#include "sys/wakeups.h"

/* How long a tied perf may take to start, to stop or to answer. */
#define PERF_TIMEOUT_NS (10 * SECOND_NS)

struct perf_plan {
	struct record_spec record;
	struct args stat; /* a whole perf stat command, in place of record */

	bool tied;
	bool pipes_output; /* to child.out_fd, which the caller reads; not for a tied perf */
	int stream_fd;	   /* where a record to STREAM_PATH goes; or 0 */
	pid_t follows_pid; /* a command of ours that is held before its exec; or 0 */

	/* As in a child_plan. */
	void (*before_exec)(const void *context);
	void *context;
};

enum perf_phase { PERF_RUNNING, PERF_DISABLING, PERF_EXITING };

struct perf_session {
	struct child child;
	struct control control; /* a tied perf has one only if it writes a stream */
	const char *name;
	bool tied;
	bool counts; /* it is perf stat */
	bool streams;
	enum perf_phase phase;
	int64_t ready_ns;    /* when it began to measure; 0 until then */
	int64_t deadline_ns; /* when it counts as hung */
};

/* Appends the command as someone would type it. */
void perf_plan_args(const struct perf_plan *plan, struct args *args);

/* Prints the command, for --dry-run, and frees the plan. */
void perf_plan_print(struct perf_plan *plan);

void perf_plan_free(struct perf_plan *plan);

/* A session that fails to start is idle. */
int perf_session_start(struct perf_session *perf, const struct perf_plan *plan,
		       struct error *error);

/* Never blocks: notes perf's progress, and kills it if it hangs. True while it runs. */
bool perf_session_poll(struct perf_session *perf, struct wakeups *wakeups);

/* Never blocks: later polls see it to its end. */
void perf_session_stop(struct perf_session *perf);

/* For a perf that has ended: whether it finished its work, or else why not. */
int perf_session_result(struct perf_session *perf, struct error *error);

/* Blocks until perf measures. Fails if it ends instead. */
int perf_session_await(struct perf_session *perf, struct error *error);

/* Stops perf record, and blocks until its file is whole. Fails if perf did, at any time. */
int perf_session_finish(struct perf_session *perf, struct error *error);

/* Kills perf if it still runs, waits for that, and leaves the session idle. */
void perf_session_release(struct perf_session *perf);
