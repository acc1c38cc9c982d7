/*
 * Who ended each wait. Most wake-ups are recorded. A wake-up by an exiting thread comes after perf
 * has stopped recording that thread, so it is inferred from the exit and from the kind of wait.
 * Zeroed, it knows no wakers.
 */
#pragma once

#include "profile/incident.h"
#include "profile/sample.h"
#include "sys/hashmap.h"

#define WAKING_EVENT "sched:sched_waking"

/* A thread that an interrupt happened to arrive on has woken nobody. */
#define WAKING_FILTER "!(common_flags & 24)"

#define WAKER_EXITING "[exit]"

struct waking {
	int64_t time_ns; /* 0 for none */
	int tid;
	char thread[TASK_NAME_BYTES];
	struct buffer function;
};

struct wakers {
	struct hashmap by_woken_tid;	      /* each to the latest struct waking */
	struct hashmap by_pid, by_parent_pid; /* the same, of exits */
	struct waking latest_exit;
	struct waker found;
};

/* A sample of WAKING_EVENT. */
void wakers_add(struct wakers *wakers, const struct sample *sample);
void wakers_add_exit(struct wakers *wakers, const struct task_event *event, struct text thread);

/* For a wait that has just ended. NULL if nobody is known; otherwise valid until the next call. */
const struct waker *wakers_find(struct wakers *wakers, const struct sample *wait);

/* Appends "logger in flush_queue". */
void waker_describe(const struct waker *waker, struct buffer *out);

void wakers_free(struct wakers *wakers);
