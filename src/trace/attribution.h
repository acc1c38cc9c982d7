/*
 * Gives every nanosecond of a heartbeat's stall to one owner, from the timeline of its CPU.
 */
#pragma once

#include "trace/extent.h"

/*
 * Sets the incident's start and end to the extent's, and gives it its breakdown. The shares of
 * interrupts get the addresses of their handlers; functions are left to the samples.
 */
void attribute(const struct cpu_trace *trace, const struct extent *extent,
	       struct incident *incident);
