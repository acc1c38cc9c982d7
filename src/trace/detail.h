/*
 * On a CPU with reduced detail, a thread that is not followed appears only now and then. This stage
 * makes such threads TID_UNTRACED, so that nothing is concluded from the events that it lacks.
 */
#pragma once

#include "profile/trace.h"
#include "sys/hashmap.h"

/* The caller sets the first three. Zeroed otherwise, every CPU has full detail. */
struct detail_filter {
	const char *const *watched; /* ids and patterns of names, ending with NULL; or NULL */
	void (*visit)(void *context, const struct trace_event *event);
	void *context;

	struct trace_detail detail;
	cpu_set_t newly_reduced;
	struct hashmap threads;
};

/* For the events from now on. */
void detail_filter_set(struct detail_filter *filter, const struct trace_detail *detail);

/* Takes the events of all CPUs in order of time, and passes them on. */
void detail_filter_add(struct detail_filter *filter, const struct trace_event *event);

void detail_filter_free(struct detail_filter *filter);
