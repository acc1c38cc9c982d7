/*
 * The supervisor's side of poor-perf-scan, which does all reading of the streams: a file in memory
 * can make its reader wait for a perf that has no CPU. Nothing here waits. Zeroed, none runs.
 */
#pragma once

#include "supervisor/record/placement.h"
#include "supervisor/record/scan_messages.h"
#include "sys/child.h"

struct scanner {
	struct child child;
	int fd;
	int64_t heard_ns; /* when it last reported, or got its order */
	bool has_order;
	bool has_reported;
};

#define SCANNER_FDS (2 * JOB_PERFS + 2)

/* It inherits the fds, which its orders name. threads end with NULL, or are NULL. */
int scanner_start(struct scanner *scanner, int converter_fd, const int fds[SCANNER_FDS],
		  const char *const *threads, const struct placement *placement,
		  struct error *error);

void scanner_send(struct scanner *scanner, const struct scan_order *order, int64_t now_ns);

/* False if no report is waiting. */
bool scanner_receive(struct scanner *scanner, struct scan_report *report, int64_t now_ns);

/* For how long it has owed us a report. */
static inline int64_t scanner_lag_ns(const struct scanner *scanner, int64_t now_ns)
{
	return scanner->has_order ? now_ns - scanner->heard_ns : 0;
}

/* Kills it if it still runs, and waits for that. */
void scanner_release(struct scanner *scanner);
