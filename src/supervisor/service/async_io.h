/*
 * Blocking I/O that the supervisor hands to two normal threads: one for the log and one for files,
 * so that a blocked standard error stops no metrics. There is one pair, as there is one log.
 */
#pragma once

#include "supervisor/service/metrics.h"
#include "supervisor/settings.h"

/* From here until async_io_stop(), log lines go through the log thread. */
int async_io_start(const struct settings *settings, const struct metrics *metrics,
		   struct error *error);

/* Lets the threads finish their work, unless they are stuck. */
void async_io_stop(void);

/* A child that keeps this descriptor, and passes it to async_io_log_to(), logs as we do. */
int async_io_log_fd(void);
void async_io_log_to(int fd);

/* Writes to the settings' ready_fd, after the lines that have been logged. */
void async_io_say_ready(void);

void async_io_print_lateness(void);
void async_io_write_metrics(void);

/* Removes the files whose path starts with prefix; without the threads, only that very file. */
void async_io_discard(const char *prefix);

/* As idle_group_set(). */
void async_io_set_idle_group(pid_t pid, bool yields);

/* As close(), which can wait for a disk. */
int async_io_close(int fd);
