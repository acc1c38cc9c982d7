/*
 * The control FIFO. Zeroed, there is none.
 */
#pragma once

#include "supervisor/detect/control_lines.h"
#include "sys/error.h"
#include "sys/wakeups.h"

struct fifo {
	const char *path;
	int fd;
	bool made;
	int64_t pause_until_ns;
	struct control_lines
		lines; /* takes what is written; its owner sets it up once it is open */
};

/*
 * Makes it, or takes over one that is ours and has no other poor-perf listening. group, a name or
 * a number, may write to it; or is NULL.
 */
int fifo_open(struct fifo *fifo, const char *path, const char *group, struct error *error);

/* Reads what has been written, at a bounded pace. readable is of its fd. */
void fifo_poll(struct fifo *fifo, bool readable, struct wakeups *wakeups);

/* The same at once. */
void fifo_read(struct fifo *fifo);

void fifo_close(struct fifo *fifo);
