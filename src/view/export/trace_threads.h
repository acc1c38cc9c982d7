/*
 * A run's threads as tracks. Its rows give each wait, and between two waits the thread ran.
 */
#pragma once

#include "profile/filter.h"
#include "profile/thread.h"
#include "view/export/trace_tracks.h"

#ifdef HAVE_JANSSON
/* The caller sets tracks and filter, and frees by_tid whenever tracks goes on to another session.
 */
struct trace_threads {
	struct trace_tracks *tracks;
	const struct filter *filter;
	struct hashmap by_tid;
};

/* Whether it is a row of a run's wall-clock time that has a place in time. */
bool trace_threads_takes(const struct sample *row);
void trace_threads_add(struct trace_threads *threads, const struct sample *row);

/* Adds the time before its first wait and after its last, and names its track. */
void trace_threads_end(struct trace_threads *threads, const struct thread *thread);
#endif
