/*
 * The findings as text, or as JSON.
 */
#pragma once

#include <stdio.h>

#include "ask/realtime/findings.h"

/* unseen has a line for each thing that was not looked at. limit is of each thread's hazards, or 0.
 */
void realtime_print_text(const struct findings *findings, struct text unseen, size_t limit,
			 FILE *out);
void realtime_print_json(const struct findings *findings, struct text unseen, FILE *out);
