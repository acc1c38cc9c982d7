/*
 * The two command lines that record CPUs: a sampler, and a tracker of tasks. splice.h says why
 * there are two.
 */
#pragma once

#include "perf/perf.h"
#include "sys/cpus.h"

struct sampling {
	const char *perf;
	const char *event;
	int frequency_hz;
	enum call_graph call_graph;
};

void sampling_args(const struct sampling *sampling, const cpu_set_t *cpus, struct args *args);

/* For a sampler without a ring: a larger buffer where perf's default would lose samples. */
void sampling_buffer_args(const struct sampling *sampling, struct args *args);

void sampling_tracker_args(const struct sampling *sampling, struct args *args);

/* The size, for each CPU, of a ring that holds so long a stretch of samples. */
int64_t sampling_ring_bytes(const struct sampling *sampling, int64_t length_ns);
