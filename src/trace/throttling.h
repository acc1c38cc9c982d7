/*
 * Tells a thread that was throttled from one that had to wait its turn. No tracepoint says which.
 */
#pragma once

#include "trace/index.h"

/* The handlers that renew the real-time budget, and that of a deadline task or the fair server. */
#define REALTIME_PERIOD_TIMER "sched_rt_period_timer"
#define DEADLINE_TIMER "dl_task_timer"

/* Whether the scheduler would rather run the waiting thread than the slice's task, or idle. */
bool throttling_ranks_below(const struct slice *slice, const struct thread_interval *wait);

/*
 * Until when a runnable thread was throttled; the start of the wait if it was not. was_renewed is
 * whether the trace shows the kernel renewing its limit.
 */
int64_t throttling_end_ns(struct trace_index *index, const struct thread_interval *wait,
			  bool *was_renewed);
