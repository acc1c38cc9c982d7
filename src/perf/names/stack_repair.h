/*
 * Puts back the callers that a walk of frame pointers skips, and marks the calls that stay unknown.
 *
 * A function that keeps no frame pointer leaves that of some caller in the register, so the walk
 * goes on at that caller's return address and misses the caller itself. The instruction before the
 * return address is the call of the missed function.
 */
#pragma once

#include "perf/names/callees.h"
#include "profile/frame.h"

/* The caller sets callees.aliases. */
struct stack_repair {
	struct callees callees;
	struct frame_array frames;
	struct hashmap symbols; /* by function, of those that their build does not name */
};

/*
 * For a sample whose stack was walked by frame pointers. Its new frames are valid until the next
 * call. Returns the innermost frame beyond which a program's function is still missing, or NULL.
 */
const struct frame *stack_repair(struct stack_repair *repair, struct sample *sample);

void stack_repair_free(struct stack_repair *repair);
