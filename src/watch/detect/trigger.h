/*
 * What every detector yields: a thread, a CPU, and an interval in which the one did not get on.
 * The stages that follow see nothing else of a detector.
 */
#pragma once

#include <stdint.h>

enum trigger_kind {
	TRIGGER_HEARTBEAT,
	TRIGGER_REQUEST, /* the control FIFO, SIGUSR1 or a oneshot: nothing is known to be late */
};

struct trigger {
	enum trigger_kind kind;
	int cpu; /* -1 for all that are watched */
	int tid; /* 0 if unknown */
	int64_t from_ns;
	int64_t to_ns;	  /* as far as is known yet */
	int64_t fired_ns; /* when the detector noticed */
};

static inline struct trigger trigger_request(int64_t now_ns)
{
	return (struct trigger){ TRIGGER_REQUEST, -1, 0, now_ns, now_ns, now_ns };
}
