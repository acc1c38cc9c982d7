#include "watch/reel.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "sys/clock.h"
#include "watch/chores.h"

/* Some 8,000 short-lived processes' worth, which perf script reads in a fraction of a second. */
#define SEGMENT_BYTES ((off_t)8 << 20)
#define MEASURE_INTERVAL_NS SECOND_NS

void reel_args(const struct reel *reel, struct args *args)
{
	args_add(args, "--switch-output=signal", "-o", reel->path);
	tether_args(args);
}

bool reel_cover(struct reel *reel, int64_t until_ns)
{
	if (reel->cut_ns >= until_ns)
		return true;
	if (!reel->asked_ns && reel->cutting_ns < until_ns) {
		reel->asked_ns = clock_now_ns();
		reel->remind_ns = reel->asked_ns + REEL_REMINDER_NS;
		reel->perf.deadline_ns = reel->asked_ns + TETHER_PATIENCE_NS;
		child_signal(&reel->perf.child, SIGUSR2);
	}
	return false;
}

static void drop_oldest(struct reel *reel)
{
	chores_discard(reel->segments[0].path);
	free(reel->segments[0].path);
	memmove(reel->segments, reel->segments + 1, --reel->count * sizeof(reel->segments[0]));
}

/* perf says "dump data" when it has emptied its buffers, and "Dump PATH" when the file is whole. */
static void follow_cuts(struct reel *reel)
{
	char words[PATH_MAX];

	while (tether_hear(&reel->perf, words, sizeof(words))) {
		struct text path = text_of(words);

		if (text_starts_with(path, "dump data")) {
			reel->cutting_ns = reel->asked_ns;
			reel->asked_ns = 0;
		} else if (text_skip(&path, "Dump ") && text_starts_with(path, reel->path)) {
			if (reel->count == REEL_SEGMENTS)
				drop_oldest(reel);
			reel->segments[reel->count++] =
				(struct segment){ text_duplicate(path), clock_now_ns(), false };
			reel->cut_ns = MAX(reel->cut_ns, reel->cutting_ns);
			reel->cutting_ns = reel->first_bytes = 0;
			reel->measure_ns = clock_now_ns() + MEASURE_INTERVAL_NS;
			if (!reel->asked_ns)
				reel->perf.deadline_ns = NEVER_NS;
		}
	}
}

static void limit_size(struct reel *reel, int64_t now_ns)
{
	struct stat status;

	reel->measure_ns = now_ns + MEASURE_INTERVAL_NS;
	if (reel->cutting_ns || stat(reel->path, &status) < 0)
		return;
	if (!reel->first_bytes)
		reel->first_bytes = status.st_size;
	if (status.st_size > reel->first_bytes + SEGMENT_BYTES)
		reel_cover(reel, now_ns);
}

bool reel_tend(struct reel *reel, struct wakeups *wakeups)
{
	bool running = tether_tend(&reel->perf, wakeups);
	int64_t now_ns = clock_now_ns();

	follow_cuts(reel);
	if (!running || !reel->perf.ready_ns)
		return running;
	if (now_ns >= reel->measure_ns)
		limit_size(reel, now_ns);
	if (reel->asked_ns && now_ns >= reel->remind_ns) {
		child_signal(&reel->perf.child, SIGUSR2);
		reel->remind_ns = now_ns + REEL_REMINDER_NS;
	}
	wakeups_at(wakeups, reel->asked_ns ? reel->remind_ns : reel->measure_ns);
	return true;
}

void reel_collect(const struct reel *reel, int64_t from_ns, struct args *paths)
{
	for (size_t i = 0; i < reel->count; i++)
		if (!reel->segments[i].stale && reel->segments[i].end_ns >= from_ns)
			args_add(paths, reel->segments[i].path);
}

void reel_prune(struct reel *reel, int64_t before_ns)
{
	while (reel->count && reel->segments[0].end_ns < before_ns)
		drop_oldest(reel);
}

void reel_halt(struct reel *reel)
{
	tether_release(&reel->perf);
	for (size_t i = 0; i < reel->count; i++)
		reel->segments[i].stale = true;
	reel->cut_ns = reel->asked_ns = reel->cutting_ns = 0;
}
