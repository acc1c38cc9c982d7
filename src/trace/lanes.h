/*
 * The part of a trace that a session keeps: around each stall, a lane for each CPU, and one for
 * each thread that had a part in it.
 */
#pragma once

#include "trace/index.h"

/* If more are traced, only those have a lane on which the stall took place. */
#define LANES_MOST_CPUS 8

/* The session's stalls have their breakdowns. */
void lanes_add(struct trace_index *history, struct session *session);
