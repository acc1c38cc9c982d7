/*
 * What every detector yields: a thread, a CPU, and an interval in which the one did not get on.
 * The stages that follow see nothing else of a detector.
 */
#pragma once

#include "profile/incident.h"

enum trigger_kind {
	TRIGGER_HEARTBEAT,
	TRIGGER_REQUEST, /* the control FIFO, SIGUSR1 or a oneshot: nothing is known to be late */
	TRIGGER_MISS,	 /* one thread was late, and the trace will tell why */
};

struct trigger {
	enum trigger_kind kind;
	int cpu; /* -1 for all that are watched */
	int tid; /* 0 if unknown */
	int64_t from_ns;
	int64_t to_ns;	  /* as far as is known yet */
	int64_t fired_ns; /* when the detector noticed */

	/* Of a miss. */
	enum stall_source source;
	bool ongoing;	/* another trigger will tell of its end */
	bool continued; /* this is that one */
	bool withdrawn; /* and tells that it was no miss */
	bool doubtful;	/* it may turn out to be no stall */
};

static inline struct trigger trigger_request(int64_t now_ns)
{
	return (struct trigger){ TRIGGER_REQUEST, -1, 0, now_ns, now_ns, .fired_ns = now_ns };
}

static inline struct trigger trigger_miss(enum stall_source source, int cpu, int tid,
					  int64_t from_ns, int64_t to_ns)
{
	return (struct trigger){ TRIGGER_MISS, cpu, tid, from_ns, to_ns, to_ns, .source = source };
}
