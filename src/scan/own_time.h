/*
 * When our own processes had each CPU lately, from the trace's switches and the forks.
 */
#pragma once

#include "profile/trace.h"
#include "scan/descendants.h"

struct own_time {
	struct descendants ours; /* the caller adds the forks */
	struct own_turns *cpus;
};

void own_time_init(struct own_time *own, int supervisor);
void own_time_free(struct own_time *own);

/* In order of time. */
void own_time_add_event(struct own_time *own, const struct trace_event *event);

/* Of the turns that have ended. */
int64_t own_time_between(const struct own_time *own, int cpu, int64_t from_ns, int64_t until_ns);
