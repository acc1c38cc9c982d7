/*
 * Two trees with one function at their root: who calls it, and what it calls. Where it recurses,
 * the callers are those of its outermost call and the callees those of its innermost, so that a
 * stack counts once.
 */
#pragma once

#include "tally/calltree.h"
#include "tally/function_name.h"

/*
 * The parts of a node's amount. Among the callers, self is what the root function itself ran; among
 * the callees, what the node's function ran.
 */
enum { CALLERS_BELOW, CALLERS_SELF };

struct callers {
	struct function_name function;
	size_t depth;
	struct calltree up, down;
	uint64_t all; /* the amount of all stacks, with or without the function */

	struct text *names;
	size_t name_capacity;
};

void callers_init(struct callers *callers, const char *function, size_t depth);

/* stack is "thread;root;...;leaf". */
void callers_add(struct callers *callers, struct text stack, uint64_t amount);

size_t callers_bytes(const struct callers *callers);
void callers_free(struct callers *callers);
