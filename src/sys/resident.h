/*
 * Keeping a real-time loop clear of the pager, and of a shortage of memory.
 */
#pragma once

/* Sets heap aside, untouched, so that small allocations never have to ask the kernel. */
void resident_reserve_heap(void);

/* Locks the program's own code, and every other page once it is used. 0, or -1 with errno. */
int resident_lock(void);
