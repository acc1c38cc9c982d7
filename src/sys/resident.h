/*
 * Keeping a real-time loop clear of the pager, and of a shortage of memory.
 */
#pragma once

/* Sets one heap aside for all threads, untouched, so that small allocations cannot fail. */
void resident_reserve_heap(void);

/* Locks the program's own code, and every other page once it is used. 0, or -1 with errno. */
int resident_lock(void);
