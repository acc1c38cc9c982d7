/*
 * Folded stacks: one line for each distinct stack, as flame graph tools take them.
 */
#pragma once

#include <stdio.h>

#include "sys/hashmap.h"

/* stacks maps each stack to its struct totals. The lines are sorted, and safe to show. */
void folded_print(const struct hashmap *stacks, bool by_samples, FILE *out);
