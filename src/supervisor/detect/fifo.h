/*
 * The control FIFO. Zeroed, there is none. Once it has been listened to it outlasts us, so that an
 * application that holds it open is heard by the next poor-perf too.
 */
#pragma once

#include "supervisor/detect/control_lines.h"
#include "sys/error.h"
#include "sys/wakeups.h"

struct fifo {
	const char *path;
	int fd;
	bool unused;	 /* we made it, and have not listened to it yet */
	int stale_bytes; /* that were in it when we opened it */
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

/* Removes it only if it is unused. */
void fifo_close(struct fifo *fifo);

/* For a run that no other will follow, which removes the FIFO that it made. path may be NULL. */
bool fifo_exists(const char *path);
