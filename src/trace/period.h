/*
 * A thread's period, from the times between the starts of its cycles. It follows a change, and is
 * not moved by a few late cycles. Zeroed, it knows none.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PERIOD_INTERVALS 16

struct period {
	int64_t ns;	  /* 0 while there is no steady one */
	bool is_exact;	  /* to 2 us */
	bool is_absolute; /* to nanoseconds, as only an absolute or periodic timer keeps it */
	bool is_halved;	  /* it is the sum of two intervals that alternate */

	int64_t intervals_ns[PERIOD_INTERVALS]; /* the latest, as a ring */
	size_t count;
	uint32_t misfits;  /* a bit for each of the latest intervals that was not the period */
	int64_t misfit_ns; /* for how long most have not been */
	int64_t fit_count;
	int64_t fit_ns;
};

/* by_timer says that a timer ended the interval, which makes a regular one less of a chance. */
void period_add(struct period *period, int64_t interval_ns, bool by_timer);

/* For a change that the caller has seen ahead. */
void period_set(struct period *period, int64_t ns);

/* Whether the two are the same, as far as the period's jitter lets one tell. */
bool period_matches(const struct period *period, int64_t one_ns, int64_t other_ns);

/* Sorts them. count must not be 0. */
int64_t median_ns(int64_t *times_ns, size_t count);
