/*
 * Signals as a descriptor for a poll loop, and putting them back as they were for a child.
 */
#pragma once

#include <signal.h>

#include "sys/error.h"

#define signals_block(...) signals_block_list((const int[]){ __VA_ARGS__, 0 })
sigset_t signals_block_list(const int *numbers);

/* Blocks the signals, and returns a descriptor that is readable while one is pending. */
#define signals_open(error, ...) signals_open_list((const int[]){ __VA_ARGS__, 0 }, error)
int signals_open_list(const int *numbers, struct error *error);

/* The next pending signal, or 0. */
int signals_next(int fd);

/* Makes a closed pipe or a file size limit fail the write instead of ending the process. */
void signals_survive_failed_writes(void);

/* Undoes all of the above. A pending signal then takes its usual effect. */
void signals_restore(void);
