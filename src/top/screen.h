/*
 * The screen of poor-perf top, with its keys. It needs ncurses.
 */
#pragma once

#include "top/sampler.h"

#ifdef HAVE_NCURSES
/* Whether both standard input and output are a terminal that can show it. */
bool screen_is_possible(void);

/* Until q, a signal, or the last snapshot. */
int screen_run(struct top_sampler *sampler, int signal_fd, struct error *error);
#else
#define screen_is_possible() false
#define screen_run(sampler, signal_fd, error) 0
#endif
