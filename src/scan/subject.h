/*
 * One watched thread, in the scanner: its cycles, its row of figures, and its delays, which are
 * held back until it is known whether they are part of a late cycle or of the thread's start-up.
 */
#pragma once

#include "profile/blind.h"
#include "scan/cycle_rows.h"
#include "supervisor/settings.h"
#include "trace/delays.h"

/* What all subjects share. */
struct subject_context {
	struct thread_rules rules;
	int64_t threshold_ns;
	int64_t counted_ns;	  /* an earlier scanner has counted the cycles until then */
	const cpu_set_t *minimal; /* the CPUs whose trace has no places */
	const struct thread_states *states;
	struct time_range *unseen; /* by enum blind_reason */
	struct cycle_rows rows;
	int64_t log_ns; /* later by an interval for each line that was logged */

	/* cycle is NULL unless the miss is one. */
	void (*report)(void *context, const struct suspect *thread, const struct delay *miss,
		       const struct cycle_facts *cycle);
	void *context;
};

struct subject {
	struct subject_context *shared;
	struct suspect thread;
	char name[KERNEL_COMM_BYTES + 1]; /* by the trace; or empty */
	bool has_process;
	bool is_dead;
	bool has_exited;	    /* by itself, and was not killed */
	int64_t seen_ns;	    /* first */
	int64_t judged_ns;	    /* from the end of its warm-up */
	int64_t ended_ns;	    /* when it exited, or was no longer to be watched; or 0 */
	int64_t shed_ns;	    /* since when its sleeps have lacked their places; or 0 */
	struct time_range realtime; /* from the first to the last time that it was seen so */
	int64_t misses;

	struct cycles cycles;
	struct time_range last_miss;
	struct delay *held;
	size_t held_count;
	size_t held_capacity;

	struct cycle_row *row;	   /* or NULL */
	struct cycle_figures said; /* what was last logged as learnt */
	int times_said;
};

struct subject *subject_new(struct subject_context *shared, const struct thread_interval *first,
			    const char *name);

void subject_add_event(struct subject *subject, const struct trace_event *event);
void subject_add_interval(struct subject *subject, const struct thread_interval *interval,
			  const char *name);
void subject_add_delay(struct subject *subject, const struct delay *delay);

/* For longer than a program is that only tests its permission. */
bool subject_was_realtime(const struct subject *subject);

/* It is no longer watched, but an exit that follows soon would withdraw its ongoing miss. */
bool subject_awaits_exit(const struct subject *subject, int64_t now_ns);

/* It has been given all until then. Reports the misses that are certain. */
void subject_advance(struct subject *subject, int64_t now_ns);

/* Each frees it. The first reports all that was held back, and the second forgets that. */
void subject_finish(struct subject *subject, int64_t now_ns);
void subject_drop(struct subject *subject);
