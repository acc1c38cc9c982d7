/*
 * The watched threads' figures, in a file in memory that outlasts a scanner. The scanner maps it
 * and writes. The metrics and a worker read it, and may find a row in the middle of a cycle.
 */
#pragma once

#include <unistd.h>

#include "profile/cycle_figures.h"
#include "supervisor/service/histogram.h"

#define CYCLE_TABLE_ROWS 256

/* So many buckets for each doubling of a cycle's length, up to 2^46 ns. */
#define CYCLE_BUCKET_BITS 6
#define CYCLE_BUCKETS ((47 - CYCLE_BUCKET_BITS) << CYCLE_BUCKET_BITS)

/* The time since a thread was first seen, in equal slots. When they run out, they are paired. */
#define CYCLE_SLOTS 128

struct cycle_slot {
	int64_t cycles; /* that began in it */
	int64_t total_ns;
	int64_t longest_ns;
};

struct cycle_row {
	struct cycle_counts {
		struct cycle_figures figures; /* without the percentiles; unused if it has no tid */
		int64_t shown_until_ns;	      /* in the metrics */
		int64_t near_deadline;
		struct histogram lengths;
		char labels[5 * KERNEL_COMM_BYTES + 32];
	} counts;
	int64_t slot_ns;
	struct cycle_slot slots[CYCLE_SLOTS];
	int64_t buckets[CYCLE_BUCKETS];
};

static inline size_t cycle_bucket_of(int64_t ns)
{
	int shift = 63 - __builtin_clzll((uint64_t)ns | 1 << CYCLE_BUCKET_BITS) - CYCLE_BUCKET_BITS;

	return MIN(((size_t)shift << CYCLE_BUCKET_BITS) + (size_t)(ns >> shift), CYCLE_BUCKETS - 1);
}

static inline int64_t cycle_bucket_start_ns(size_t bucket)
{
	int shift = MAX((int)(bucket >> CYCLE_BUCKET_BITS) - 1, 0);

	return (int64_t)(bucket - ((size_t)shift << CYCLE_BUCKET_BITS)) << shift;
}

/* Its middle. */
static inline int64_t cycle_bucket_ns(size_t bucket)
{
	return (cycle_bucket_start_ns(bucket) + cycle_bucket_start_ns(bucket + 1)) / 2;
}

/* Reads the start of a row: its counts, or all. Rows are used in order; false past the last. */
static inline bool cycle_table_read(int fd, size_t index, void *row, size_t size)
{
	return pread(fd, row, size, (off_t)(index * sizeof(struct cycle_row))) == (ssize_t)size &&
	       ((struct cycle_counts *)row)->figures.thread.tid;
}
