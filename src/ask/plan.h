/*
 * Turns a question into a perf record command: chooses among its events those that this machine
 * has, and prepares a probe for the function that `calls` names.
 */
#pragma once

#include "ask/question.h"
#include "perf/probe.h"
#include "perf/record_spec.h"

/* What the user asked. Its strings are borrowed. */
struct request {
	const struct question *question;
	const char *operand;
	struct scope scope;
	const char *filter;
	const char *event;	    /* in place of the default one; or NULL */
	enum call_graph call_graph; /* none for the question's own choice */
	struct record_options options;
	bool inlined;
	int frequency_hz;
	int limit;
	int depth;
	const char *output;
	const char *perf;
	bool to_stderr;
	bool dry_run;
};

struct plan {
	const struct request *request;
	struct scope scope; /* what perf records, which can be more than was asked about */
	struct args events[QUESTION_PARTS_MAX]; /* none for a part that is left out */
	bool kernel_denied;			/* so only user mode is recorded */
	bool has_wakings;			/* so waits have their wakers */
	bool is_hybrid;				/* each hardware event is for one kind of core */
	struct probe probe;
	struct buffer omissions; /* what is left out and why, in a sentence */
};

/* May run perf, and changes nothing. The plan is to be freed even after a failure. */
int plan_make(struct plan *plan, const struct request *request, struct error *error);

/* Also removes the probe. */
void plan_free(struct plan *plan);

struct record_spec plan_record_spec(const struct plan *plan, const char *data_path);

/* The part that a sample of this event belongs to, or -1. */
int plan_part_of(const struct plan *plan, struct text event);

bool plan_has_source(const struct plan *plan, enum source source);
