/*
 * The supervisor's second thread. It takes each trigger through the stages: inspector, admission,
 * sessions and job queue. A stage returns its result to this loop, and knows of no later stage.
 * The loop may allocate, start processes and read /proc, but never waits for a child or the output.
 *
 * Each stage has a poll function, which does what is due, returns its result, and adds what it
 * waits for to a struct wakeups.
 */
#pragma once

#include "supervisor/detect/fifo.h"
#include "supervisor/detect/inspector.h"
#include "supervisor/detect/stalls.h"
#include "supervisor/miss_intake.h"
#include "supervisor/service/systemd.h"

struct session_loop {
	const struct settings *settings;
	struct link *link;
	struct metrics metrics;
	struct placement placement;
	struct systemd systemd;
	struct fifo fifo;
	int signal_fd;

	struct inspector inspector;
	struct stalls stalls;
	struct miss_intake misses;
	struct stages stages;

	cpu_set_t present;	  /* the watched CPUs that are online and in our cpuset */
	enum window_kind request; /* requests that must wait add up to one; or WINDOW_NONE */
	bool request_refused;
	bool is_ready;	 /* it has said so */
	bool failed;	 /* a detector has died */
	int64_t stop_ns; /* when a signal said to stop; or 0 */
	int64_t metrics_ns;
	int64_t cycles_ns; /* when their figures were last written; NEVER_NS after the last time */
	int64_t cpus_ns;   /* when to look for CPUs that have come or gone */

	/* With --expect. */
	int64_t unscreened_ns; /* a heartbeat has been late since, and no session screens it; or 0
				*/
	int64_t screened_ns;   /* sessions screen all until then */
	int64_t last_found_ns;
};

/* Runs until the sessions are done, or it is told to stop. The stages must be open. */
void session_loop_run(struct session_loop *loop);
