/*
 * The time and the CPUs that one recording is about, and what is to be explained in it.
 */
#pragma once

#include "profile/message.h"
#include "sys/clock.h"
#include "sys/cpus.h"

/* A CPU can be held for this long before its heartbeat is late, if the kernel lets beats in. */
#define WINDOW_MARGIN_NS (2 * SECOND_NS)

#define WINDOW_MOST_STALLS 64
#define WINDOW_MOST_MISSES 2048

enum window_kind {
	WINDOW_NONE,	  /* nothing was recorded */
	WINDOW_STALLS,	  /* the heartbeats' stalls, of which a requested session may have none */
	WINDOW_LONGEST,	  /* those, and the longest delay that the search finds */
	WINDOW_MISSES,	  /* misses of threads, and no other stalls */
	WINDOW_SCREENING, /* the stalls that the search finds beside an expected load, if any */
};

struct window {
	enum window_kind kind;
	cpu_set_t cpus;
	int64_t from_ns; /* of the samples */
	int64_t until_ns;
	int64_t search_from_ns; /* of the kinds that search the trace; otherwise 0 */
	int64_t search_until_ns;
	bool flood; /* of its misses, only the longest of each kind is explained */
};

/* The second is for one pattern of --expect, and its object is a char *. */
extern const struct message_form window_form, expect_form;

static inline bool window_is_searched(const struct window *window)
{
	return window->kind == WINDOW_LONGEST || window->kind == WINDOW_SCREENING;
}

/* Whether it makes a session only if the trace shows a stall. */
static inline bool window_needs_stall(const struct window *window)
{
	return window->kind == WINDOW_MISSES || window->kind == WINDOW_SCREENING;
}
