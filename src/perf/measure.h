/*
 * One run of perf stat or perf record over a scope: starts perf, releases the scope's command once
 * perf is ready, and stops when the time is up, the command ends or a signal comes.
 */
#pragma once

#include "perf/perf_session.h"
#include "perf/workload.h"

/* Receives perf's standard output. A call that returns -1 ends the run. */
struct measure_listener {
	int (*output)(void *state, struct text bytes, struct error *error);

	/* Called when no more output has come for timeout_ns(), which is -1 for no timeout. */
	int (*timed_out)(void *state, struct error *error);
	int64_t (*timeout_ns)(void *state);

	void (*ready)(void *state);
	void *state;
};

struct measure {
	const struct scope *scope;
	struct perf_plan perf;			 /* only its command need be filled in */
	const struct measure_listener *listener; /* or NULL */
	const char *const *environment;		 /* for the command, as in a child_plan */
	bool ends_by_itself;			 /* perf's own options limit it to the duration */

	/* Called while measuring, first often and then twice a second; or NULL. */
	void (*look)(void *state);
	void *look_state;

	int64_t elapsed_ns; /* 0 if a signal came before perf was ready */
	int64_t start_ns;
	pid_t perf_pid;
	struct workload workload;
	int failure_status;	/* of a command that could not be run */
	bool command_timed_out; /* it outlasted the duration, and we ended it */
};

/* Prints the perf command as someone would type it, for --dry-run. */
void measure_print(const struct measure *measure);

/* Logs the perf command, and runs it. The signals that end it stay blocked afterwards. */
int measure_run(struct measure *measure, struct error *error);

/* Waits for the scope's command, and ends it when the duration is over. measure_run() does this. */
void measure_end_command(struct measure *measure, struct perf_session *perf, bool failed);

/*
 * Frees the measure, and returns our exit status, or -1. After a success that is the status of the
 * scope's command, if there is one; if a signal killed the command, it kills us here.
 */
int measure_finish(struct measure *measure, int result, const struct error *error);
