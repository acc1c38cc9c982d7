/*
 * A perf that runs for months, and the files that are cut from it with --switch-output. The reel
 * owns those files, and drops them once they are too old to be wanted.
 */
#pragma once

#include <limits.h>

#include "perf/perf_session.h"

#define REEL_SEGMENTS 32

/* perf sleeps through a signal that comes just before its poll(), so the signal is repeated. */
#define REEL_REMINDER_NS (100 * MILLISECOND_NS)

struct segments {
	struct perf_session perf;
	char *path; /* that perf writes to */

	struct segment {
		char *path;
		int64_t end_ns; /* it holds nothing later */
		bool stale;	/* of an earlier perf, so it cannot be spliced with this one's */
	} segments[REEL_SEGMENTS];
	size_t count;

	int64_t cut_ns;	    /* everything until then is in the segments */
	int64_t asked_ns;   /* a cut has been asked for, then; or 0 */
	int64_t cutting_ns; /* what cut_ns will be after the cut that perf is making; or 0 */
	int64_t remind_ns;
	int64_t measure_ns;
	int64_t first_bytes; /* perf starts each file with all of /proc, which may be large */
};

/* Asks for a cut that covers everything until then, unless there is one. True once there is. */
bool segments_cover(struct segments *segments, int64_t until_ns);

/* Follows perf's cuts, and asks for one if its file has grown large. True while perf runs. */
bool segments_tend(struct segments *segments, struct wakeups *wakeups);

/* Adds the paths of the segments that reach from_ns. */
void segments_collect(const struct segments *segments, int64_t from_ns, struct args *paths);

/* Drops the segments that end before then. */
void segments_prune(struct segments *segments, int64_t before_ns);

/* Kills perf. The segments stay until they are pruned. */
void segments_halt(struct segments *segments);
