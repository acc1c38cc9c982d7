/*
 * What a run prints on standard error at its end: the times, the top functions, the top waits and
 * the critical path.
 */
#pragma once

#include <stdio.h>

#include "offcpu/critical_path.h"
#include "profile/thread.h"
#include "run/plan.h"
#include "sys/hashmap.h"

struct summary {
	struct hashmap functions, waits; /* to struct totals; the weight is in nanoseconds */
	struct critical_path path;
	int64_t *delays_ns; /* of the command, by each of the waits; NULL if there is no command */
	struct buffer key, label;

	struct run_totals totals;
	int64_t first_ns, last_ns;
};

void summary_init(struct summary *summary);

/* row must be a sample of the wall clock. */
void summary_add_row(struct summary *summary, const struct sample *row);
void summary_add_wait(struct summary *summary, const struct sample *wait);
void summary_add_thread(struct summary *summary, const struct thread *thread);

/* Finds the critical path and the delays, once all threads have ended. */
void summary_follow_command(struct summary *summary, int pid);

void summary_print(const struct summary *summary, FILE *out);
void summary_free(struct summary *summary);
