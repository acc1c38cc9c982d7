#include "tally/recurrence.h"

#include <stdbool.h>
#include <stdlib.h>

#include "sys/memory.h"
#include "sys/sorted.h"

/* With so few gaps, chance is ruled out only if they all fit, and closely. */
#define FEW_GAPS 10
#define FEW_GAPS_TOLERANCE 0.02
#define TOLERANCE 0.06

/* A longer gap is a pause, and says nothing for or against a period. */
#define MOST_TURNS_IN_A_GAP 8

/* Events that follow the first of a turn within this part of the period belong to that turn. */
#define BURST_PART 5

struct fit {
	double period_ns, tolerance;
	size_t single, fitting, others, pauses; /* gaps */
	double total_ns, turns;			/* of those that fit */
};

/* How many periods the gap has; 0 if it is no whole number of them. */
static int turns_in(const struct fit *fit, int64_t gap_ns)
{
	double periods = (double)gap_ns / fit->period_ns;
	int turns = periods < MOST_TURNS_IN_A_GAP + 1 ? (int)(periods + 0.5) : 0;

	return periods > turns - fit->tolerance && periods < turns + fit->tolerance ? turns : 0;
}

static size_t next_turn(const struct fit *fit, const int64_t *times_ns, size_t count, size_t turn)
{
	size_t next = turn + 1;

	while (next < count &&
	       (double)(times_ns[next] - times_ns[turn]) < fit->period_ns / BURST_PART)
		next++;
	return next;
}

static void fit_gaps(struct fit *fit, const int64_t *times_ns, size_t count)
{
	for (size_t turn = 0, next; (next = next_turn(fit, times_ns, count, turn)) < count;
	     turn = next) {
		size_t after = next_turn(fit, times_ns, count, next);
		int turns = turns_in(fit, times_ns[next] - times_ns[turn]);

		if (!turns && after < count &&
		    (turns = turns_in(fit, times_ns[after] - times_ns[turn]))) {
			fit->others++;
			next = after;
		}
		if (turns) {
			fit->fitting++;
			fit->single += turns == 1;
			fit->turns += turns;
			fit->total_ns += (double)(times_ns[next] - times_ns[turn]);
		} else if ((double)(times_ns[next] - times_ns[turn]) >
			   MOST_TURNS_IN_A_GAP * fit->period_ns) {
			fit->pauses++;
		} else {
			fit->others++;
		}
	}
}

/* The longest gap inside a turn must be short, or any steady stream would fit any period. */
static bool has_quiet_between_turns(const int64_t *times_ns, size_t count, double period_ns)
{
	double quiet_ns = 0;

	for (size_t i = 1; i < count; i++)
		if ((double)(times_ns[i] - times_ns[i - 1]) > period_ns / BURST_PART)
			quiet_ns += (double)(times_ns[i] - times_ns[i - 1]);
	return quiet_ns > 0.75 * (double)(times_ns[count - 1] - times_ns[0]);
}

static int64_t try_period(const int64_t *times_ns, size_t count, int64_t period_ns)
{
	struct fit close = { (double)period_ns, .tolerance = FEW_GAPS_TOLERANCE };
	struct fit loose = { (double)period_ns, .tolerance = TOLERANCE };

	if (period_ns <= 0 || !has_quiet_between_turns(times_ns, count, loose.period_ns))
		return -1;
	fit_gaps(&loose, times_ns, count);
	if (!loose.fitting)
		return -1;

	/* One gap is a rough guess, and their mean a good one. */
	close.period_ns = loose.total_ns / loose.turns;
	loose = (struct fit){ close.period_ns, .tolerance = TOLERANCE };
	fit_gaps(&loose, times_ns, count);
	fit_gaps(&close, times_ns, count);
	if (loose.fitting >= FEW_GAPS && (loose.others + loose.pauses) * 4 <= loose.fitting &&
	    loose.single * 3 >= loose.fitting)
		return (int64_t)(loose.total_ns / loose.turns);
	if (close.fitting >= RECURRENCE_LEAST_TURNS - 1 && !close.others && !close.pauses &&
	    close.single >= RECURRENCE_LEAST_TURNS - 2)
		return (int64_t)(close.total_ns / close.turns);
	return -1;
}

/* The gap below which lies that part of all the time. The gaps are sorted. */
static int64_t gap_at_part(const int64_t *gaps_ns, size_t count, double total_ns)
{
	size_t i = 0;

	while (i + 1 < count && (total_ns -= (double)gaps_ns[i]) > 0)
		i++;
	return gaps_ns[i];
}

/* From the start of one burst to that of the next, where the gap between them is quiet_ns. */
static int64_t period_around(const int64_t *times_ns, size_t count, int64_t quiet_ns)
{
	size_t next = 1, first;

	while (next + 1 < count && times_ns[next] - times_ns[next - 1] != quiet_ns)
		next++;
	for (first = next - 1;
	     first && times_ns[next - 1] - times_ns[first - 1] < quiet_ns / BURST_PART;)
		first--;
	return times_ns[next] - times_ns[first];
}

int64_t recurrence_period_ns(int64_t *times_ns, size_t count)
{
	int64_t *gaps_ns, period_ns = -1;
	double span_ns;

	if (count < RECURRENCE_LEAST_TURNS)
		return -1;
	qsort(times_ns, count, sizeof(*times_ns), sorted_order);
	span_ns = (double)(times_ns[count - 1] - times_ns[0]);
	gaps_ns = memory_alloc(count - 1, sizeof(*gaps_ns));
	for (size_t i = 1; i < count; i++)
		gaps_ns[i - 1] = times_ns[i] - times_ns[i - 1];
	qsort(gaps_ns, count - 1, sizeof(*gaps_ns), sorted_order);

	/* Bursts fill the short end of the gaps, and missing turns the long end. */
	const int64_t guesses_ns[] = { gaps_ns[(count - 1) / 2], gaps_ns[(count - 1) / 4],
				       gap_at_part(gaps_ns, count - 1, span_ns / 4),
				       gap_at_part(gaps_ns, count - 1, span_ns / 16) };

	for (size_t i = 0; period_ns < 0 && i < COUNT_OF(guesses_ns); i++)
		period_ns =
			try_period(times_ns, count, period_around(times_ns, count, guesses_ns[i]));
	free(gaps_ns);
	return period_ns;
}
