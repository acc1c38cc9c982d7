/*
 * Tells the softirqs that a task raises and then runs itself, as one does that sends over loopback,
 * from those that only arrive on it at the end of an interrupt. No flag of an event says which.
 */
#pragma once

#include "trace/session_trace.h"

/* Sets by_task in the trace's softirqs, and in the wake-ups that those make. */
void softirqs_find_raisers(const struct session_trace *trace);
