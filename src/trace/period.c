#include "trace/period.h"

#include <stdlib.h>

#include "sys/clock.h"
#include "sys/sorted.h"

#define ABSOLUTE_NS 10
#define EXACT_NS (2 * MICROSECOND_NS)
#define LEAST_JITTER_NS (25 * MICROSECOND_NS)
#define JITTER_PART 5

/* Random arrivals look steady for a few intervals. A timer's are not random. */
#define TIMED_INTERVALS 6

/* Two threads that only wake each other have a steady pace too, and no deadline. */
#define SHORTEST_WOKEN_PERIOD_NS (200 * MICROSECOND_NS)
#define SHORTEST_TIMED_PERIOD_NS (40 * MICROSECOND_NS)

/* A loop that catches up is faster than its period for a while. */
#define CATCHING_UP_NS (100 * MILLISECOND_NS)

/* The mean is of about so many intervals. */
#define MOST_AVERAGED 1024

int64_t median_ns(int64_t *times_ns, size_t count)
{
	qsort(times_ns, count, sizeof(*times_ns), sorted_order);
	return times_ns[count / 2];
}

static int64_t jitter_ns(int64_t period_ns, bool is_exact)
{
	return is_exact ? EXACT_NS : MAX(period_ns / JITTER_PART, LEAST_JITTER_NS);
}

bool period_matches(const struct period *period, int64_t one_ns, int64_t other_ns)
{
	return llabs(one_ns - other_ns) <= jitter_ns(period->ns, period->is_exact);
}

void period_set(struct period *period, int64_t ns)
{
	period->ns = period->fit_ns = ns;
	period->fit_count = 1;
	period->misfits = 0;
	period->misfit_ns = 0;
}

static bool mostly_near(const int64_t *times_ns, size_t count, int64_t middle_ns, int64_t within_ns,
			size_t most_misfits)
{
	size_t near = 0;

	for (size_t i = 0; i < count; i++)
		near += llabs(times_ns[i] - middle_ns) <= within_ns;
	return count - near <= most_misfits;
}

/* Takes the period from the latest intervals, or from the sums of each two, if those are steady. */
static bool estimate(struct period *period, size_t count, bool in_pairs, bool by_timer)
{
	int64_t times_ns[PERIOD_INTERVALS], middle_ns;

	count -= in_pairs;
	for (size_t i = 0; i < count; i++) {
		size_t at = period->count - 1 - i;

		times_ns[i] = period->intervals_ns[at % PERIOD_INTERVALS] +
			      (in_pairs ? period->intervals_ns[(at - 1) % PERIOD_INTERVALS] : 0);
	}
	middle_ns = median_ns(times_ns, count);
	if (middle_ns < (by_timer ? SHORTEST_TIMED_PERIOD_NS : SHORTEST_WOKEN_PERIOD_NS) ||
	    !mostly_near(times_ns, count, middle_ns, jitter_ns(middle_ns, false),
			 by_timer ? count / 4 : 1))
		return false;
	period_set(period, middle_ns);
	period->is_exact = mostly_near(times_ns, count, middle_ns, EXACT_NS, count / 4);
	period->is_absolute = mostly_near(times_ns, count, middle_ns, ABSOLUTE_NS, count / 4);
	period->is_halved = in_pairs;
	return true;
}

static void add_to_mean(struct period *period, int64_t interval_ns)
{
	if (period->fit_count == MOST_AVERAGED) {
		period->fit_count /= 2;
		period->fit_ns /= 2;
	}
	period->fit_ns += interval_ns;
	period->ns = period->fit_ns / ++period->fit_count;
}

void period_add(struct period *period, int64_t interval_ns, bool by_timer)
{
	bool fits = period->ns && period_matches(period, interval_ns, period->ns);
	size_t in_a_row, count;

	period->intervals_ns[period->count++ % PERIOD_INTERVALS] = interval_ns;
	period->misfits = period->misfits << 1 | !fits;
	in_a_row = (size_t)__builtin_ctzll(~(uint64_t)period->misfits);
	if (in_a_row >= TIMED_INTERVALS || __builtin_popcount(period->misfits) > PERIOD_INTERVALS)
		period->misfit_ns += interval_ns;
	else
		period->misfit_ns = 0;
	if (fits) {
		add_to_mean(period, interval_ns);
		return;
	}
	if (period->ns && interval_ns < period->ns && period->misfit_ns < CATCHING_UP_NS)
		return;
	count = MIN(period->ns ? in_a_row : period->count, PERIOD_INTERVALS);
	if (count >= (by_timer ? TIMED_INTERVALS : PERIOD_INTERVALS) &&
	    estimate(period, count, false, by_timer))
		return;
	if (by_timer && count == PERIOD_INTERVALS && estimate(period, count, true, true))
		return;
	if (period->misfit_ns >= CATCHING_UP_NS &&
	    __builtin_popcount(period->misfits) > PERIOD_INTERVALS) {
		period->ns = 0;
		estimate(period, PERIOD_INTERVALS, false, by_timer);
	}
}
