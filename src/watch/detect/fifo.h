/*
 * The control FIFO, any write to which asks for a session. Zeroed, there is none.
 */
#pragma once

#include "sys/error.h"
#include "sys/wakeups.h"
#include "watch/detect/trigger.h"

struct fifo {
	const char *path;
	int fd;
	bool made;
	int64_t pause_until_ns;
};

/* Makes it, or takes over one that is ours and has no other poor-perf listening. */
int fifo_open(struct fifo *fifo, const char *path, struct error *error);

/* True, with a trigger, if anything was written since the last call. readable is of its fd. */
bool fifo_poll(struct fifo *fifo, bool readable, struct trigger *trigger, struct wakeups *wakeups);

void fifo_close(struct fifo *fifo);
