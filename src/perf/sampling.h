/*
 * The two perfs that record CPUs: a sampler, and a tracker of tasks. data/splice.h says why there
 * are two.
 */
#pragma once

#include "perf/record_spec.h"

struct sampling {
	const char *perf;
	const char *event;
	int frequency_hz;
	enum call_graph call_graph;
	struct record_options options;
	bool nohz_full; /* the machine has such CPUs */
};

/* What suits this machine. */
struct sampling sampling_defaults(void);

/* While an event with a frequency is open on any CPU, no nohz_full CPU can stop its tick. */
bool sampling_restarts_tick(const struct sampling *sampling);

/* Samples a second; 0 if the event has a period of its own. */
int sampling_rate_hz(const struct sampling *sampling);

struct record_spec sampling_spec(const struct sampling *sampling, const cpu_set_t *cpus);
struct record_spec sampling_tracker_spec(const struct sampling *sampling, bool trace_has_stacks);

/* The size, for each CPU, of a ring that holds the samples of so long a time. */
int64_t sampling_ring_bytes(const struct sampling *sampling, int64_t length_ns);
