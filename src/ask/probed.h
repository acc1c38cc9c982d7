/*
 * A recording with probes, which are removed however it ends.
 */
#pragma once

#include "perf/measure.h"
#include "perf/probe.h"

/* Adds those of the probes that are prepared, runs perf, and removes them. */
int probes_measure(struct probe *probes, size_t count, struct measure *measure,
		   struct error *error);
