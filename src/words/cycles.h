/*
 * A watched thread's cycles in words. As in verdict.h, names are not yet made safe.
 */
#pragma once

#include "profile/cycle_figures.h"

/* "servo (tid 815, SCHED_FIFO 80) has a period of 1.00 ms; a cycle over 1.00 ms is a miss" */
void cycles_words_learnt(const struct cycle_figures *figures, int64_t threshold_ns,
			 struct buffer *out);

/* "servo (tid 815, SCHED_FIFO 80): 60,012 cycles of 1.00 ms; median 112 us, ...; 14 missed" */
void cycles_words_figures(const struct cycle_figures *figures, struct buffer *out);
