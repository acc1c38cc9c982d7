/*
 * What the system calls of our own architecture mean in a cycle.
 */
#pragma once

#include "sys/buffer.h"

enum call_role {
	CALL_OTHER, /* a hazard only if it sleeps */
	CALL_HARMLESS,
	CALL_WRITE,
	CALL_SEND,
	CALL_READ,
	CALL_RECEIVE,
	CALL_FILE, /* it goes to a file system, whatever its arguments */
	CALL_POLL,
	CALL_SLEEP,
	CALL_CLOCK_SLEEP,
	CALL_SET_TIMER,
	CALL_FUTEX,
	CALL_YIELD,
	CALL_MAP,
	CALL_HEAP,
	CALL_SIGNAL_MASK,
	CALL_CLONE,
	CALL_CHILD,
	CALL_MOVE, /* its sleep is the move to another CPU */
};

struct call {
	const char *name; /* NULL for one that has no role */
	int number;
	enum call_role role;
};

struct call call_of(int number);

static inline bool call_takes_descriptor(enum call_role role)
{
	return role >= CALL_WRITE && role <= CALL_RECEIVE;
}

/* Appends a tracepoint's filter that holds for the calls with that role. */
void calls_filter(enum call_role role, struct buffer *filter);
