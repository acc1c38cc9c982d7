/*
 * Which function a call instruction leads to, among the files of a recording.
 */
#pragma once

#include "perf/names/aliases.h"
#include "profile/sample.h"
#include "symbols/calls.h"

struct callee {
	enum call_kind kind;
	struct build *build; /* NULL if the function is not known */
	struct code_range code;
};

/* The caller sets the first. */
struct callees {
	const struct aliases *aliases;

	struct hashmap by_site;	    /* a callee for each return address */
	struct hashmap by_target;   /* a callee for each target of a call */
	struct hashmap by_function; /* the calls in each function that was searched */
};

/* The function that the frame called. */
struct callee callees_of_frame(struct callees *callees, const struct frame *frame);

/* Whether the address, in that build, lies in the function. */
static inline bool callee_holds(const struct callee *callee, const struct build *build,
				uint64_t address)
{
	return callee->build == build &&
	       address - (uint64_t)callee->code.offset < (uint64_t)callee->code.bytes;
}

/*
 * Counts the function's calls to the function that holds the address. If there are any, sets
 * *return_address to that of the last.
 */
size_t callees_count_calls(struct callees *callees, const struct callee *function,
			   const struct build *build, uint64_t address, uint64_t *return_address);

void callees_free(struct callees *callees);
