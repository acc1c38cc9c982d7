/*
 * What was found in each thread: its loop, and its occurrences grouped into hazards by their
 * stacks.
 */
#pragma once

#include "ask/realtime/hazard.h"

/* The stacks of so many events are unwound. Another takes that of one at the same place. */
#define MOST_UNWOUND 20000

struct hazard {
	enum hazard_kind kind;
	const char *what, *call;
	const char *function, *stack; /* or NULL */
	int64_t times, cycles, last_cycle;
	int64_t total_ns, longest_ns;
	int signal;
	int other; /* of the longest */
	char other_name[TASK_NAME_BYTES];
	bool other_ranks_lower;
	bool is_ignored;
};

struct thread_findings {
	struct loop loop;
	struct occurrences occurrences;
	struct hazard *hazards; /* the worst first */
	size_t hazard_count;
	const char *unjudged; /* why its cycles were not looked at; or NULL */
};

/* The caller sets the first three. */
struct findings {
	struct surroundings *surroundings;
	const char *const *ignored; /* patterns of functions, and kinds; or NULL */
	const struct thread_events *events;

	struct thread_findings *threads;
	size_t count, capacity;
	struct hashmap prios;	 /* by tid, as its switches had it most often */
	struct hashmap wanted;	 /* the times of the stacks to unwind, each with its occurrence */
	struct hashmap stacks;	 /* by function, NUL and stack */
	struct hashmap by_event; /* these two give an id in stacks */
	struct hashmap by_place;
};

/* Finds the threads to look at, their cycles and their occurrences. main_tid is for want of others.
 */
void findings_begin(struct findings *findings, struct loop_clocks clocks, int main_tid);

/* Takes in one of the wanted stacks. Returns the occurrence that it is of; or NULL. */
const struct occurrence *findings_add_stack(struct findings *findings, const struct sample *sample);

void findings_finish(struct findings *findings);
void findings_free(struct findings *findings);
