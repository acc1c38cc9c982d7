/*
 * The part of a trace that a session keeps: around each stall, a lane for each CPU, and one for
 * each thread that had a part in it.
 */
#pragma once

#include "profile/session.h"
#include "trace/index.h"

/* If more CPUs are traced, only the CPUs on which a stall took place get a lane. */
#define LANES_MOST_CPUS 8

/* Call it after breakdowns_add(). */
void lanes_add(struct trace_index *index, struct session *session);
