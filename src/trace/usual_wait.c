#include "trace/usual_wait.h"

#define MOST_CANDIDATES 16

/* A program that starts up also waits at one place a few times, but not for long, nor in a poll. */
#define LEAST_WAITS 8
#define LEAST_POLLS 3
#define SHORTEST_LOOP_NS (50 * MILLISECOND_NS)

/* A place where the thread slept, or a poll that it called. */
struct candidate {
	struct usual_wait wait;
	size_t count;
	size_t timed;
	bool polls;
	int64_t first_ns;
	int64_t last_ns;
	int64_t sleeps_ns[PERIOD_INTERVALS]; /* the latest, as a ring */
};

struct candidates {
	struct candidate all[MOST_CANDIDATES];
	size_t count;
};

/* When there is no room, the one that is rarest gives way. */
static struct candidate *candidate_for(struct candidates *candidates, const struct wait_mark *mark)
{
	const struct usual_wait wait = { .place = mark->kind == MARK_SLEEP ? mark->key : 0,
					 .call = mark->kind == MARK_CALL ? mark->key : 0 };
	struct candidate *chosen = candidates->all;

	for (struct candidate *each = chosen; each < candidates->all + candidates->count; each++) {
		if (each->wait.place == wait.place && (wait.place || each->wait.call == wait.call))
			return each;
		if (each->count < chosen->count)
			chosen = each;
	}
	if (candidates->count < MOST_CANDIDATES)
		chosen = &candidates->all[candidates->count++];
	*chosen = (struct candidate){ wait, .polls = mark->polls, .first_ns = mark->start_ns };
	return chosen;
}

static void add_mark(struct candidate *candidate, const struct wait_mark *mark, bool is_first)
{
	if (mark->kind == MARK_SLEEP) {
		bool has_call = !is_first && mark_follows_call(mark);

		candidate->wait.call = has_call ? mark[-1].key : candidate->wait.call;
		candidate->polls |= has_call && mark[-1].polls;
		candidate->timed += mark->by_timer;
		if (candidate->count)
			period_add(&candidate->wait.period, mark->end_ns - candidate->last_ns,
				   4 * candidate->timed > 3 * candidate->count);
	}
	candidate->sleeps_ns[candidate->count++ % PERIOD_INTERVALS] = mark->end_ns - mark->start_ns;
	candidate->last_ns = mark->end_ns;
}

static bool is_loop(const struct candidate *candidate)
{
	return candidate->count >= (candidate->polls ? LEAST_POLLS : LEAST_WAITS) &&
	       candidate->last_ns - candidate->first_ns >= SHORTEST_LOOP_NS;
}

/* By the median, so that a few long waits inside cycles count for little. */
static double time_asleep(struct candidate *candidate)
{
	return (double)candidate->count *
	       (double)median_ns(candidate->sleeps_ns, MIN(candidate->count, PERIOD_INTERVALS));
}

/*
 * The most frequent sleep need not be the usual wait: a cycle may sleep several times. A server
 * that is too busy to sleep still calls its poll.
 */
static int rank(const struct candidate *candidate)
{
	const struct period *period = &candidate->wait.period;

	if (period->ns && period->is_exact)
		return 3 + period->is_absolute;
	return candidate->polls && candidate->wait.place ? 2 :
	       candidate->polls || period->ns		 ? 1 :
							   0;
}

static bool is_better(struct candidate *one, struct candidate *other)
{
	if (rank(one) != rank(other))
		return rank(one) > rank(other);
	if (!one->wait.place && !other->wait.place)
		return one->count > other->count;
	return time_asleep(one) > time_asleep(other);
}

static bool is_too_new_to_rank(const struct candidate *candidate)
{
	return !is_loop(candidate) ||
	       (!candidate->wait.period.ns && candidate->count <= PERIOD_INTERVALS);
}

/*
 * A wait inside a cycle may have been counted often enough before the usual one has. So a sleep
 * between the best one's waits, which may yet beat it, is given time.
 */
static bool may_yet_win(struct candidate *other, struct candidate *best)
{
	if (other == best || !best->wait.place || best->wait.period.is_exact ||
	    other->last_ns < best->first_ns || other->first_ns > best->last_ns)
		return false;
	return is_too_new_to_rank(other) && (time_asleep(other) > time_asleep(best) ||
					     (other->wait.period.ns && is_better(other, best)));
}

static int64_t mean_sleep_ns(const struct candidate *candidate)
{
	int64_t sum_ns = 0;

	for (size_t i = 0; i < PERIOD_INTERVALS; i++)
		sum_ns += candidate->sleeps_ns[i];
	return sum_ns / PERIOD_INTERVALS;
}

bool usual_wait_find(const struct wait_mark *marks, size_t count, struct usual_wait *usual)
{
	struct candidates candidates = { .count = 0 };
	struct candidate *best = NULL;

	for (const struct wait_mark *mark = marks; mark < marks + count; mark++)
		if (mark->kind == MARK_SLEEP ? mark->key && !mark_is_open(mark) : mark->polls)
			add_mark(candidate_for(&candidates, mark), mark, mark == marks);
	for (struct candidate *each = candidates.all; each < candidates.all + candidates.count;
	     each++)
		if (is_loop(each) && (!best || is_better(each, best)))
			best = each;
	if (!best)
		return false;
	for (size_t i = 0; i < candidates.count; i++)
		if (may_yet_win(&candidates.all[i], best))
			return false;
	*usual = best->wait;
	usual->by_timer = 2 * best->timed > best->count;
	if (usual->period.ns && usual->period.is_halved)
		usual->halfway_ns = mean_sleep_ns(best);
	return true;
}
