/*
 * What the supervisor has done for it, because it could block: logging by one clerk, and files by
 * another, so that a blocked standard error stops no metrics. There is one set, like the log.
 */
#pragma once

#include "watch/service/metrics.h"
#include "watch/settings.h"

/* From here until async_io_stop(), log lines go through a clerk. */
int async_io_start(const struct settings *settings, const struct metrics *metrics,
		   const cpu_set_t *cpus, struct error *error);
void async_io_stop(void);

/* The descriptor that a forked child must keep in order to log. */
int async_io_log_fd(void);

void async_io_print_lateness(void);
void async_io_write_metrics(void);

/* Removes the files whose path starts with prefix. */
void async_io_discard(const char *prefix);
