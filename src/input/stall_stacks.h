/*
 * A profile of --thread has no samples, but its breakdowns have stacks. They stand in for samples,
 * each weighted by the nanoseconds for which it made a thread late. Zeroed, there are none.
 */
#pragma once

#include "profile/filter.h"
#include "sys/hashmap.h"

struct stall_stacks {
	struct hashmap stacks;
	bool has_breakdowns; /* whether they passed the filter or not */
};

void stall_stacks_add(struct stall_stacks *stacks, const struct filter *filter,
		      const struct session *session);

/* Gives the sink each as a folded stack of that session. */
int stall_stacks_deliver(const struct stall_stacks *stacks, const struct session *session,
			 const struct sink *sink, struct error *error);
