/*
 * Finds the thread that a late line means. The FIFO does not tell who wrote a line, and a thread in
 * a container knows only the id that it has there, which on the host is another thread's.
 */
#pragma once

#include "capture/machine.h"
#include "profile/session.h"
#include "trace/index.h"

/* Gives each line's incident the host's id, or removes it. Returns how many were refused. */
int late_lines_find_threads(struct trace_index *index, const struct machine *machine,
			    struct session *session);
