/*
 * The state of the armed and the history recorder's processes. perf_daemon.c starts, restarts and
 * records with them, and upkeep.c looks after them while they run.
 */
#pragma once

#include "supervisor/record/scanning.h"

struct perf_daemon {
	struct stream streams[JOB_PERFS];
	size_t perf_count;
	struct scanning scanning;
	bool running;
	bool is_ready;		/* each of its perfs records */
	bool announce;		/* say when it is ready again */
	bool has_started;	/* it has been ready at some time */
	bool is_in_use;		/* some job may have excerpts of its streams */
	int64_t whole_ns;	/* since when its perfs have had every CPU; or NEVER_NS */
	int64_t start_limit_ns; /* how long a start may take */
	int64_t restart_ns;
	int64_t backoff_ns;
	struct error *open_error; /* while it is being opened */
	int64_t open_until_ns;

	/* Of the upkeep. */
	int64_t flushed_ns;
	int64_t discarded_ns;
	int64_t task_bytes;    /* after so many the tracker is replaced */
	bool is_behind;	       /* the scanner has much to report */
	int placed[JOB_PERFS]; /* the serial of the part that was current when they were placed */
	int64_t hurried_until_ns[JOB_PERFS]; /* it had fallen behind, and does not yield; or 0 */
	int64_t renewal_ns[JOB_PERFS];	     /* none is replaced before */

	/* Of the armed recorder. */
	bool enabled;
	bool boosted; /* the sampler is real-time until it answers */
	int64_t enabled_ns;
};
