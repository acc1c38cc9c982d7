/*
 * How late a heartbeat's beats were. One thread adds to it while others read.
 */
#pragma once

#include <stdint.h>

/* From 10 us to 5 s, in steps of 1, 2, 5; and one for the rest. */
#define HISTOGRAM_BUCKETS 19

/* A real-time heartbeat's also has one for each microsecond below this. */
#define HISTOGRAM_MICROSECONDS 200

struct histogram {
	_Atomic int64_t counts[HISTOGRAM_BUCKETS];
	_Atomic int64_t sum_ns;
	_Atomic int64_t worst_ns;
	_Atomic int64_t least_ns;
	_Atomic int64_t beats;
	_Atomic int64_t *by_microsecond; /* or NULL */
};

/* The greatest lateness that goes into a bucket; NEVER_NS for the last. */
int64_t histogram_bound_ns(int bucket);

/* Gives it those, in memory that is shared and never freed. */
void histogram_add_microseconds(struct histogram *histogram);

void histogram_add(struct histogram *histogram, int64_t late_ns);

/* Writes it to standard error, which may block. */
void histogram_print(const struct histogram *histogram, int cpu);
