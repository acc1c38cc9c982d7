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

/* The message that follows a thread's figures. Each list has commas between its items. */
struct cycle_times {
	int tid;
	int64_t slot_ns;
	char *slots; /* CYCLES:MEAN_NS:LONGEST_NS for each slot of time, from the figures' start */
	char *histogram; /* CYCLES:FROM_NS:BELOW_NS */
};

extern const struct message_form cycle_figures_form, cycle_times_form;

struct listed_cycles {
	struct cycle_figures figures;
	struct cycle_times times; /* without lists if they were not stored, or not wanted */
};

/* The latest figures of each thread that a report has read. Zeroed but for its filter, it is empty.
 */
struct cycle_list {
	const struct filter *filter; /* its --pid, --tid, --comm, --since and --until apply */
	bool wants_times;
	struct hashmap threads;
	struct listed_cycles *latest; /* if the last figures that were read are in the list */
};

/* date is that of the message. */
int cycle_list_add(struct cycle_list *list, const struct cycle_figures *figures, struct text date,
		   struct error *error);

/* False if body is not a "cycle times:" message. list may be NULL. */
bool cycle_list_read_times(struct cycle_list *list, struct text body);

/* In the order in which the threads first came. */
static inline const struct cycle_figures *cycle_list_at(const struct cycle_list *list, size_t index)
{
	return &((const struct listed_cycles *)hashmap_value(&list->threads, index))->figures;
}

static inline const struct cycle_times *cycle_list_times(const struct cycle_list *list,
							 size_t index)
{
	return &((const struct listed_cycles *)hashmap_value(&list->threads, index))->times;
}

void cycle_list_free(struct cycle_list *list);
