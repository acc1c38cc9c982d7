/*
 * How each cause differs between two watches, by the time that it cost in the time that was seen.
 */
#pragma once

#include "view/causes/rows.h"

struct watch_causes {
	struct cause_rows rows;
	struct watched_time watched;
	int64_t seen_ns; /* watched, and not blind */
};

struct cause_change {
	const struct cause_row *before, *now; /* either may be NULL */
	const char *name;		      /* "gone", "new", "better", "worse" or "same" */
	bool within_chance;
	double difference; /* in the part of the seen time that it cost */
};

/* The greatest first, and those within chance last. The caller frees them. */
struct cause_change *cause_changes(const struct watch_causes *before,
				   const struct watch_causes *now, size_t *count);
