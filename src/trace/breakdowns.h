/*
 * From a session's trace to the breakdown of each of its stalls, whatever noticed the stall.
 */
#pragma once

#include "profile/session.h"
#include "trace/index.h"

/*
 * A miss also gets its chain; one that has a breakdown already is left alone. A normal heartbeat's
 * stalls may be merged, and added if the trace asks for a search.
 */
void breakdowns_add(struct trace_index *index, struct session *session);
