/*
 * The control FIFO, any write to which asks for a session. Zeroed, there is none.
 */
#pragma once

#include "sys/error.h"
#include "sys/wakeups.h"

struct fifo {
	const char *path;
	int fd;
	bool made;
	int64_t deaf_until_ns;
};

/* Makes it, or takes over one that is ours and has no other poor-perf listening. */
int fifo_open(struct fifo *fifo, const char *path, struct error *error);

/* Whether anything was written since the last call. */
bool fifo_tend(struct fifo *fifo, struct wakeups *wakeups);

void fifo_close(struct fifo *fifo);
