/*
 * The critical path of a run. It goes back in time from the command's end: along a thread while
 * that ran or waited for nobody known, over to the waker where a thread was woken, and over to the
 * parent where it was created. Every nanosecond of the run is on it once. Zeroed, it has no
 * threads.
 */
#pragma once

#include "profile/thread.h"
#include "tally/ranking.h"

/* The most waits and running rows, together, that are kept. */
#define CRITICAL_PATH_MOST_SPANS 2000000

struct critical_path {
	/* From "THREAD\0STATE\0FUNCTION" to totals, whose weight is its time on the path. */
	struct hashmap places;
	struct lane lane; /* the path in order of time */
	bool too_long;	  /* there were more than that, so no path is found */

	struct path_thread *threads;
	size_t count;
	size_t capacity;
	struct hashmap latest; /* by tid, the index of its latest thread plus one */
	size_t span_count;
	struct buffer key;
};

/* Each thread's rows and waits come in order, and then its end. The caller numbers the groups. */
void critical_path_add_running(struct critical_path *path, const struct sample *row,
			       struct text function);
void critical_path_add_wait(struct critical_path *path, const struct sample *wait,
			    struct text function, uint32_t group);
void critical_path_end_thread(struct critical_path *path, const struct thread *thread);

/* Fills in the lane and the places, each of which adds up to the run. pid is the command's. */
void critical_path_find(struct critical_path *path, int pid, int64_t begin_ns, int64_t end_ns);

/*
 * Adds to each group the time for which the command was in one of its waits, or was blocked on a
 * chain of wakers that ended in one.
 */
void critical_path_find_delays(const struct critical_path *path, int pid, int64_t *group_ns);

void critical_path_free(struct critical_path *path);
