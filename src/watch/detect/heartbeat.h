/*
 * A normal thread, pinned to a CPU, that sleeps to a deadline and notes how late it woke. It takes
 * no lock and allocates nothing, so the supervisor never waits for it. It runs until exit.
 */
#pragma once

#include <pthread.h>

#include "watch/detect/detector.h"
#include "watch/service/histogram.h"

struct heartbeat {
	int cpu;
	const struct rhythm *rhythm;
	int news_fd;
	struct histogram *lateness;
	pthread_t thread;

	/* Of the next beat; NEVER_NS while the CPU is offline or outside our cpuset. */
	_Atomic int64_t due_ns;
};

/* What a heartbeat writes to news_fd after a late beat, before it sets the next. */
struct heartbeat_news {
	int cpu;
	struct beat beat;
};

/* The first four fields must be set. */
int heartbeat_start(struct heartbeat *heartbeat, struct error *error);
