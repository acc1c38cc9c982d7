/*
 * What a watched thread's cycles have been, from when it was first seen. It is a message of its own
 * between sessions, and a later one for the same thread takes the place of an earlier one.
 */
#pragma once

#include "profile/filter.h"
#include "sys/hashmap.h"

#define CYCLE_LIST_MOST_THREADS 50000

/* A negative number is unknown. */
struct cycle_figures {
	struct suspect thread;
	char host[65];
	int64_t start_ns; /* on the samples' clock */
	int64_t end_ns;
	int64_t wall_ns; /* of the start, since the epoch */
	bool has_wait;	 /* its usual wait was found */
	int64_t period_ns;
	int64_t deadline_ns;
	int64_t cycles;
	int64_t median_ns;
	int64_t p99_ns;
	int64_t longest_ns;
	int64_t misses;
	int64_t pushed_back;
	int64_t unfinished_ns; /* of a last cycle that was past its deadline, and never ended */
};

extern const struct message_form cycle_figures_form;

/* The latest figures of each thread that a report has read. Zeroed but for its filter, it is empty.
 */
struct cycle_list {
	const struct filter *filter; /* its --pid, --tid, --comm, --since and --until apply */
	struct hashmap threads;
};

/* date is that of the message. */
int cycle_list_add(struct cycle_list *list, const struct cycle_figures *figures, struct text date,
		   struct error *error);

/* In the order in which the threads first came. */
static inline const struct cycle_figures *cycle_list_at(const struct cycle_list *list, size_t index)
{
	return hashmap_value(&list->threads, index);
}

void cycle_list_free(struct cycle_list *list);
