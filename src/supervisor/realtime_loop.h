/*
 * The supervisor's main thread, at the highest real-time priority. It follows the heartbeats, and
 * sees that the session loop gets a CPU to act on them. It allocates nothing, starts no process,
 * opens no file, and waits for nothing but the time.
 */
#pragma once

#include "supervisor/detect/monitor.h"
#include "sys/thread.h"

struct realtime_loop {
	struct link *link;
	struct monitor monitor; /* started by the session loop, before PHASE_WATCHING */
	pthread_t session_thread;
	cpu_set_t allowed; /* the CPUs that the session loop may use */
	int priority;	   /* ours; 0 if we may not be real-time */

	int64_t answer_due_ns;	 /* or 0; by then the session loop must be awake, or have popped */
	uint64_t urgent_notices; /* so many */
	int64_t sampled_ns;	 /* when its CPU time was last read */
	int64_t session_ran_ns;
};

/* Returns when the session loop has finished. */
void realtime_loop_run(struct realtime_loop *loop);
