/*
 * The table of what grew and what shrank between the two sides of a comparison: in share, and in
 * time or number.
 */
#pragma once

#include "view/picture/flame_stacks.h"

enum change_grouping {
	CHANGE_BY_FUNCTION, /* the running one */
	CHANGE_BY_CALLER,   /* every function on the stack, once */
	CHANGE_BY_PROCESS,
};

/* Turns the amounts of one side into what the table shows. */
struct change_scale {
	double unit;   /* what an amount of 1 is */
	double sample; /* what one sample is; 0 if the input has no samples to count */
};

struct change_plan {
	enum change_grouping grouping;
	size_t limit;
	bool by_size; /* the largest change in time or number comes first, not that in share */
	bool in_time; /* the scales give nanoseconds */
	struct change_scale scales[2];
};

/* Appends how the totals differ: "1.20 s to 600 ms, -50.0%". samples are those of each side. */
void changes_describe_total(const struct flame_stacks *stacks, const struct change_plan *plan,
			    const uint64_t samples[2], struct buffer *out);

/* The stacks must not be reversed, and must start with their processes. */
int changes_print(const struct flame_stacks *stacks, const struct change_plan *plan, FILE *out,
		  struct error *error);
