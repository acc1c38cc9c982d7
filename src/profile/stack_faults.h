/*
 * How many of a session's stacks cannot be trusted, why, and what would mend them.
 */
#pragma once

#include "profile/message.h"

enum stack_fault {
	STACK_NO_FRAME_POINTER,
	STACK_TOO_DEEP,
	STACK_COPY_TOO_SMALL,
	STACK_NO_TABLE,
	STACK_ENDS_IN_JIT,
	STACK_FAULT_KINDS,
};

/* Zeroed, there are none. */
struct stack_faults {
	int64_t stacks; /* with a part in user space */
	int64_t counts[STACK_FAULT_KINDS];
	int time_percents[STACK_FAULT_KINDS]; /* of the time that all stand for; 0 if unknown */
	char *files[STACK_FAULT_KINDS];	      /* in which most of them end */
};

/* Appends a message for each kind of fault that there is. */
void stack_faults_write(const struct stack_faults *faults, const char *date, struct buffer *out);

/* False if body is no such message. */
bool stack_faults_read(struct stack_faults *faults, struct text body);

/* Appends a line of words for each kind that there is. */
void stack_faults_describe(const struct stack_faults *faults, struct buffer *lines);

void stack_faults_free(struct stack_faults *faults);
