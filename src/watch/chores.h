/*
 * What the supervisor has done for it, because it could block: logging by one clerk, and files by
 * another, so that a blocked standard error stops no metrics. There is one set, like the log.
 */
#pragma once

#include "watch/metrics.h"
#include "watch/settings.h"

/* From here until chores_stop(), log lines go through a clerk. */
int chores_start(const struct settings *settings, const struct metrics *metrics,
		 const cpu_set_t *cpus, struct error *error);
void chores_stop(void);

/* The descriptor that a forked child must keep in order to log. */
int chores_log_fd(void);

void chores_print_lateness(void);
void chores_write_metrics(void);

/* Removes the files whose path starts with prefix. */
void chores_discard(const char *prefix);
