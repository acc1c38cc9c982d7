/*
 * What a page or a trace that was made with filters may hold, since such a file is sent to others:
 * the stalls that pass, and the timeline around them. With --pid, --tid or --comm, it names only
 * the tasks that pass and those that the verdicts of these stalls are about.
 */
#pragma once

#include "profile/filter.h"
#include "profile/thread.h"
#include "sys/hashmap.h"

/* In place of a name that is left out. */
#define OTHER_TASK "[other]"

/* The caller sets the filter. Zeroed, it leaves nothing out. */
struct disclosure {
	const struct filter *filter;

	/* Of the session that is being read. */
	int session;
	struct hashmap sampled; /* by tid, the threads with samples that pass */

	/* Of the lane that is being read. */
	struct hashmap parties; /* the tids that its stalls give a reason to name */
	bool has_hidden_stalls;
	struct time_range *windows; /* around the other stalls */
	size_t window_count, window_capacity;
};

bool disclosure_hides_tasks(const struct disclosure *disclosure);

/* For each sample that passes the filter. */
void disclosure_add_sample(struct disclosure *disclosure, const struct sample *sample);

/* False if the lane is left out. stall is the index of the incident whose path it is, or -1. */
bool disclosure_begin_lane(struct disclosure *disclosure, const struct session *session,
			   const struct lane *lane, int stall);

/* Each is false if the object is left out, and otherwise removes what it may not name. */
bool disclosure_edit_span(const struct disclosure *disclosure, const struct lane *lane,
			  struct span *span);
bool disclosure_edit_thread(struct disclosure *disclosure, const struct session *session,
			    struct thread *thread);

bool disclosure_keeps_exec(const struct disclosure *disclosure, const struct thread_exec *exec);

/* Removes the names of the bystanders in a stall's breakdown and snapshot. */
void disclosure_edit_incident(const struct disclosure *disclosure, struct incident *incident);

void disclosure_free(struct disclosure *disclosure);
