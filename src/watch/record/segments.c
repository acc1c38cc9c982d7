#include "watch/record/segments.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "sys/clock.h"
#include "watch/service/async_io.h"

/* Some 8,000 short-lived processes' worth, which perf script reads in a fraction of a second. */
#define SEGMENT_BYTES ((off_t)8 << 20)
#define MEASURE_INTERVAL_NS SECOND_NS

bool segments_cover(struct segments *segments, int64_t until_ns)
{
	if (segments->cut_ns >= until_ns)
		return true;
	if (!segments->asked_ns && segments->cutting_ns < until_ns) {
		segments->asked_ns = clock_now_ns();
		segments->remind_ns = segments->asked_ns + REEL_REMINDER_NS;
		segments->perf.deadline_ns = segments->asked_ns + PERF_TIMEOUT_NS;
		child_signal(&segments->perf.child, SIGUSR2);
	}
	return false;
}

static void drop_oldest(struct segments *segments)
{
	async_io_discard(segments->segments[0].path);
	free(segments->segments[0].path);
	memmove(segments->segments, segments->segments + 1,
		--segments->count * sizeof(segments->segments[0]));
}

/* perf says "dump data" when it has emptied its buffers, and "Dump PATH" when the file is whole. */
static void follow_cuts(struct segments *segments)
{
	char words[PATH_MAX];

	while (perf_session_next_note(&segments->perf, words, sizeof(words))) {
		struct text path = text_of(words);

		if (text_starts_with(path, "dump data")) {
			segments->cutting_ns = segments->asked_ns;
			segments->asked_ns = 0;
		} else if (text_skip(&path, "Dump ") && text_starts_with(path, segments->path)) {
			if (segments->count == REEL_SEGMENTS)
				drop_oldest(segments);
			segments->segments[segments->count++] =
				(struct segment){ text_duplicate(path), clock_now_ns(), false };
			segments->cut_ns = MAX(segments->cut_ns, segments->cutting_ns);
			segments->cutting_ns = segments->first_bytes = 0;
			segments->measure_ns = clock_now_ns() + MEASURE_INTERVAL_NS;
			if (!segments->asked_ns)
				segments->perf.deadline_ns = NEVER_NS;
		}
	}
}

static void limit_size(struct segments *segments, int64_t now_ns)
{
	struct stat status;

	segments->measure_ns = now_ns + MEASURE_INTERVAL_NS;
	if (segments->cutting_ns || stat(segments->path, &status) < 0)
		return;
	if (!segments->first_bytes)
		segments->first_bytes = status.st_size;
	if (status.st_size > segments->first_bytes + SEGMENT_BYTES)
		segments_cover(segments, now_ns);
}

bool segments_tend(struct segments *segments, struct wakeups *wakeups)
{
	bool running = perf_session_poll(&segments->perf, wakeups);
	int64_t now_ns = clock_now_ns();

	follow_cuts(segments);
	if (!running || !segments->perf.ready_ns)
		return running;
	if (now_ns >= segments->measure_ns)
		limit_size(segments, now_ns);
	if (segments->asked_ns && now_ns >= segments->remind_ns) {
		child_signal(&segments->perf.child, SIGUSR2);
		segments->remind_ns = now_ns + REEL_REMINDER_NS;
	}
	wakeups_at(wakeups, segments->asked_ns ? segments->remind_ns : segments->measure_ns);
	return true;
}

void segments_collect(const struct segments *segments, int64_t from_ns, struct args *paths)
{
	for (size_t i = 0; i < segments->count; i++)
		if (!segments->segments[i].stale && segments->segments[i].end_ns >= from_ns)
			args_add(paths, segments->segments[i].path);
}

void segments_prune(struct segments *segments, int64_t before_ns)
{
	while (segments->count && segments->segments[0].end_ns < before_ns)
		drop_oldest(segments);
}

void segments_halt(struct segments *segments)
{
	perf_session_release(&segments->perf);
	for (size_t i = 0; i < segments->count; i++)
		segments->segments[i].stale = true;
	segments->cut_ns = segments->asked_ns = segments->cutting_ns = 0;
}
