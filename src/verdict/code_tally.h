/*
 * Counts samples by owner, to find each owner's hottest code. An owner is a process, or any
 * negative number that the caller gives a meaning. Zeroed, it is empty.
 */
#pragma once

#include "sys/hashmap.h"
#include "trace/kernel_names.h"

/* A key is an int, the owner, and then what is counted. */
enum tally_grouping {
	BY_PROCESS,   /* 0, pid */
	BY_OWNER,     /* the owner alone */
	BY_KERNEL,    /* the same, for the samples in the kernel */
	BY_COMM,      /* pid, comm */
	BY_THREAD,    /* pid, tid */
	BY_NAME,      /* tid, the thread's name */
	BY_FUNCTION,  /* owner, name, NUL, file, NUL; without a name, a struct unnamed_code too */
	BY_ADDRESS,   /* the id of a function that has no name and no known start, an offset */
	BY_STACK,     /* the id of a function, the stack */
	BY_CALLER,    /* the id of a function of the kernel, the program's own function */
	BY_SYSCALL,   /* owner, name */
	BY_WORK,      /* owner, enum kernel_work */
	BY_INTERRUPT, /* owner, name */
	TALLY_GROUPINGS,
};

struct code_tally {
	struct hashmap groups[TALLY_GROUPINGS];
	struct buffer key;
	bool later_wins; /* in a tie, the function or stack that was seen later wins */
};

void code_tally_add(struct code_tally *tally, int owner, const struct sample *sample,
		    const struct kernel_context *context);

/* The same, with that frame in place of the leaf as its function. */
void code_tally_add_frame(struct code_tally *tally, int owner, const struct sample *sample,
			  size_t frame, const struct kernel_context *context);

/* The program's own function says more than the C library's, or the kernel's, that it called. */
size_t code_tally_telling_frame(const struct sample *sample);

/* Whether that code can be where its thread did the act. A sender may do much else. */
static inline bool code_tally_shows_act(enum act act, const struct kernel_context *context)
{
	return act != ACT_SENT || context->sends_ipi;
}

/* Counts it for its process and thread, and its code for the process. */
void code_tally_add_task(struct code_tally *tally, const struct sample *sample,
			 const struct kernel_context *context);

/* The process with the most samples, or -1. */
int code_tally_busiest_pid(const struct code_tally *tally);

/* Fills in the ids and names of that process and its busiest thread. */
void code_tally_name_task(const struct code_tally *tally, int pid, struct suspect *task);

/* Fills in the owner's samples, its hottest function and stack, and what it did in the kernel. */
void code_tally_name(const struct code_tally *tally, int owner, struct verdict *verdict);

int64_t code_tally_thread_samples(const struct code_tally *tally, int tid);

void code_tally_free(struct code_tally *tally);
