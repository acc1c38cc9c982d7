/*
 * Tells from the unwind tables which stacks are broken or cut off, and in which file.
 */
#pragma once

#include "perf/data/datafile.h"
#include "profile/sample.h"
#include "profile/stack_faults.h"

/* Zeroed, it has seen nothing. */
struct stack_check {
	int64_t kernel_limit; /* in frames */
	struct stack_faults faults;
	struct hashmap files[STACK_FAULT_KINDS]; /* from a build to its count */
};

void stack_check_add(struct stack_check *check, const struct datafile *file,
		     const struct sample *sample);

/* Sets those faults that are worth telling, and frees the check. */
void stack_check_finish(struct stack_check *check, struct stack_faults *faults);
