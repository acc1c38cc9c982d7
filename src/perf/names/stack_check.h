/*
 * Repairs the stacks that were walked by frame pointers. Tells which stacks stay broken or cut off,
 * in which file, and for how much of the time.
 */
#pragma once

#include "perf/data/datafile.h"
#include "perf/names/stack_repair.h"
#include "profile/stack_faults.h"

/* The caller sets repair.callees.aliases. */
struct stack_check {
	struct stack_repair repair;

	int64_t kernel_limit; /* in frames */
	struct stack_faults faults;
	int64_t total_ns; /* that the stacks stand for, running or waiting */
	int64_t faulty_ns[STACK_FAULT_KINDS];
	int64_t last_ns;
	struct hashmap files[STACK_FAULT_KINDS]; /* from a path to its stacks and their time */
	struct hashmap threads;			 /* from a tid to its last stack */
	struct hashmap unwound;			 /* from an event to whether it has dwarf stacks */
};

/* The sample may get other frames, which are valid until the next call. */
void stack_check_add(struct stack_check *check, const struct datafile *file, struct sample *sample);

/* A stack that was taken as its thread left the CPU stands for the whole wait. */
void stack_check_add_task(struct stack_check *check, const struct task_event *event);

/* Sets those faults that are worth telling, and frees the check. */
void stack_check_finish(struct stack_check *check, struct stack_faults *faults);
