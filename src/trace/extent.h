/*
 * When a stall truly began and ended. A heartbeat notices only the time after a beat was due, and
 * the kernel lets it in now and then; the timeline shows for how long its CPU was held.
 */
#pragma once

#include "trace/holders.h"

/* Beside an expected load, others may take this part of the CPU for ever, as the tick does. */
#define BACKGROUND_PART 16

struct extent {
	int64_t start_ns;
	int64_t end_ns;
	bool ongoing; /* it reaches the end of the trace */

	/* What took a good part of the time in which the subject waited. */
	bool blocking_classes[CLASS_COUNT];
	int blocking_tid; /* the one normal thread that did; or 0 */
};

/* The extent of the stall in which the subject was late from from_ns to to_ns. */
struct extent extent_of(const struct cpu_trace *trace, int64_t from_ns, int64_t to_ns,
			int64_t earliest_ns);

/* Whether the slice's holder is one of those that made the stall. */
bool extent_is_blocked_by(const struct extent *extent, enum holder_class class,
			  const struct slice *slice);

/* A time in which the subject waited for longer than the threshold for others than the expected. */
struct intrusion {
	int64_t from_ns;
	int64_t trigger_ns; /* when it passed the threshold */
	int64_t to_ns;
};

/* Finds the next one. *slice is the index at which to go on, and starts at 0. */
bool extent_next_intrusion(const struct cpu_trace *trace, int64_t threshold_ns, size_t *slice,
			   struct intrusion *intrusion);
