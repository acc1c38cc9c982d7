/*
 * --thread: a process at normal priority reads the trace as perf writes it, and finds the delays of
 * the watched threads. So nothing runs on their CPUs, and nothing reads their processes' memory.
 * The delays wait in shared memory for the session loop. Zeroed, there is none.
 */
#pragma once

#include <limits.h>

#include "supervisor/detect/trigger.h"
#include "supervisor/settings.h"
#include "sys/child.h"
#include "sys/queue.h"

#define THREAD_WATCH_POLL_NS (100 * MILLISECOND_NS)

struct thread_miss {
	struct trigger trigger;
	char cgroup[CGROUP_BYTES]; /* for a thread that has ended by the time that it is looked up
				    */
};

struct thread_watch_shared {
	/* From the session loop. */
	char path[PATH_MAX];	       /* that perf writes to; empty while it starts */
	_Atomic int64_t trace_from_ns; /* it has no gap since then */

	/* From the process. */
	struct queue misses;
	cpu_set_t cpus;		 /* that the watched threads are kept to */
	_Atomic int64_t read_ns; /* every delay that had ended by then is in the queue */
};

struct thread_watch {
	struct child process;
	struct thread_watch_shared *shared;
};

/* Forks, so call it before any thread starts. Fails if a thread given by id is not there. */
int thread_watch_start(struct thread_watch *watch, const struct settings *settings,
		       struct error *error);
