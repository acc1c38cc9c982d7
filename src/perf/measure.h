/*
 * One run of perf stat or perf record over a scope: start perf, let the scope's command go once
 * perf is ready, and stop when the time is up, the command ends or a signal comes.
 */
#pragma once

#include "perf/perf_session.h"
#include "perf/workload.h"

/* Takes what perf writes to its standard output. Each call returns 0, or -1 to end the run. */
struct measure_listener {
	int (*output)(void *state, struct text bytes, struct error *error);

	/* Called once perf has been silent for as long as patience_ns() said; -1 is for ever. */
	int (*silence)(void *state, struct error *error);
	int64_t (*patience_ns)(void *state);

	void (*ready)(void *state);
	void *state;
};

struct measure {
	const struct scope *scope;
	struct perf_plan perf;			 /* only its command need be filled in */
	const struct measure_listener *listener; /* or NULL */
	bool ends_by_itself;			 /* the command holds the scope's duration */

	int64_t elapsed_ns; /* 0 if a signal came before perf was ready */
	int64_t start_ns;
	pid_t perf_pid;
	struct workload workload;
	int failure_status;   /* of a command that could not be run */
	bool command_was_cut; /* it outlasted the duration, and we ended it */
};

/* Prints the perf command as someone would type it, for --dry-run. */
void measure_print(const struct measure *measure);

/* Says which command it runs, and runs it. The signals that end it stay blocked. */
int measure_run(struct measure *measure, struct error *error);

/*
 * Frees the measure, and turns the result of the work into that of a command_function: the scope's
 * command has the last word, even if that is to die of a signal.
 */
int measure_finish(struct measure *measure, int result, const struct error *error);
