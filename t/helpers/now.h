/* The monotonic clock, for test programs that link nothing of poor-perf's. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MILLISECOND_NS INT64_C(1000000)

static inline int64_t time_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * 1000 * MILLISECOND_NS + now.tv_nsec;
}

static inline int64_t now_ns(void)
{
	return time_ns(CLOCK_MONOTONIC);
}
