/*
 * A perf that keeps running, and the files that are cut from it with --switch-output. It owns
 * those files, and removes them once they are too old to be wanted. The caller gives the time.
 */
#pragma once

#include <limits.h>

#include "perf/perf_session.h"
#include "sys/queue.h"

struct segments {
	struct perf_session perf;
	char path[PATH_MAX]; /* that perf writes to */
	bool copies_proc;    /* to the start of each file */
	bool enabled;	     /* by segments_enable() */

	struct queue files; /* of struct segment, oldest first */

	int64_t cut_ns;	    /* everything until then is in the files */
	int64_t asked_ns;   /* a cut has been asked for, then; or 0 */
	int64_t cutting_ns; /* what cut_ns will be after the cut that perf is making; or 0 */
	int64_t remind_ns;
	int64_t measure_ns;
	int64_t first_bytes; /* of what /proc held, at the file's start; 0 until that is written */
};

void segments_init(struct segments *segments);

/* Also waits for perf, which must have been halted. */
void segments_free(struct segments *segments);

/* Does nothing if it is so already. */
void segments_enable(struct segments *segments, bool enabled);

/* Asks for a cut that covers everything until then, unless there is one. True once there is. */
bool segments_cover(struct segments *segments, int64_t until_ns, int64_t now_ns,
		    struct wakeups *wakeups);

/* Follows perf's cuts, and asks for one if its file has grown large. True while perf runs. */
bool segments_poll(struct segments *segments, int64_t now_ns, struct wakeups *wakeups);

/* The path of the next file that the caller has not had, or NULL. *taken starts at 0. */
const char *segments_next(const struct segments *segments, uint64_t *taken);

/* Removes the files that end before then. */
void segments_prune(struct segments *segments, int64_t before_ns);

/* Kills perf, without waiting for it, and removes the files. */
void segments_halt(struct segments *segments);
