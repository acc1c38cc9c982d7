/*
 * Puts a capture's trace through src/trace: finds the stalls that its kind of window asks for, and
 * gives each its breakdown.
 */
#pragma once

#include "capture/capture.h"
#include "trace/index.h"

/* It must not move. */
struct traced_capture {
	const struct machine *machine;
	const struct session *session;
	struct task_tree tasks;
	struct session_trace trace;
	struct trace_index index;
};

void traced_capture_init(struct traced_capture *traced, const struct capture *capture,
			 const struct session *session);

/* Does that itself, and leaves the index ready for the lanes. Returns how many late lines named no
 * thread. */
int stalls_break_down(struct traced_capture *traced, const struct capture *capture,
		      struct session *session);

void traced_capture_free(struct traced_capture *traced);
