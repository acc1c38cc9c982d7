#include "top/segments.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/files.h"

/* Some 8,000 short-lived processes' worth, which perf script reads in a fraction of a second. */
#define SEGMENT_BYTES ((off_t)8 << 20)
#define MEASURE_INTERVAL_NS SECOND_NS

/* perf sleeps through a signal that comes just before its poll(), so the signal is repeated. */
#define REMINDER_NS (100 * MILLISECOND_NS)

#define SEGMENTS_MAX 32

#define NOTE_START "[ perf record: "
#define NOTE_END " ]\n"

struct segment {
	char *path;
	int64_t end_ns; /* it holds nothing later */
};

void segments_init(struct segments *segments)
{
	queue_init(&segments->files, SEGMENTS_MAX, sizeof(struct segment));
}

void segments_free(struct segments *segments)
{
	perf_session_release(&segments->perf);
	queue_free(&segments->files);
}

void segments_enable(struct segments *segments, bool enabled)
{
	if (enabled != segments->enabled)
		control_send(&segments->perf.control, enabled ? "enable" : "disable");
	segments->enabled = enabled;
}

bool segments_cover(struct segments *segments, int64_t until_ns, int64_t now_ns,
		    struct wakeups *wakeups)
{
	if (segments->cut_ns >= until_ns)
		return true;
	if (!segments->asked_ns && segments->cutting_ns < until_ns) {
		segments->asked_ns = now_ns;
		segments->remind_ns = segments->asked_ns + REMINDER_NS;
		segments->perf.deadline_ns = segments->asked_ns + PERF_TIMEOUT_NS;
		child_signal(&segments->perf.child, SIGUSR2);
		wakeups_at(wakeups, segments->remind_ns);
	}
	return false;
}

static void drop_oldest(struct segments *segments)
{
	struct segment oldest;

	queue_pop(&segments->files, &oldest);
	unlink(oldest.path);
	free(oldest.path);
}

/* Takes the oldest "[ perf record: WORDS ]" that perf has printed, and copies the words. */
static bool next_note(struct perf_session *perf, char *words, size_t size)
{
	char *start = strstr(perf->child.last_words, NOTE_START);
	char *end = start ? strstr(start + strlen(NOTE_START), NOTE_END) : NULL;

	if (!end)
		return false;
	text_copy(text_between(start + strlen(NOTE_START), end), words, size);
	end += strlen(NOTE_END);
	memmove(start, end, strlen(end) + 1);
	return true;
}

/* perf says "dump data" when it has emptied its buffers, and "Dump PATH" when the file is whole. */
static void follow_cuts(struct segments *segments, int64_t now_ns)
{
	char words[PATH_MAX];

	while (next_note(&segments->perf, words, sizeof(words))) {
		struct text path = text_of(words);

		if (text_starts_with(path, "dump data")) {
			segments->cutting_ns = segments->asked_ns;
			segments->asked_ns = 0;
		} else if (text_skip(&path, "Dump ") && text_starts_with(path, segments->path)) {
			const struct segment newest = { text_duplicate(path), now_ns };

			while (!queue_push(&segments->files, &newest))
				drop_oldest(segments);
			segments->cut_ns = MAX(segments->cut_ns, segments->cutting_ns);
			segments->cutting_ns = segments->first_bytes = 0;
			segments->measure_ns = now_ns + MEASURE_INTERVAL_NS;
			if (!segments->asked_ns)
				segments->perf.deadline_ns = NEVER_NS;
		}
	}
}

/* A cut costs as much as /proc is large, so the more that holds, the longer a file may grow. */
static void limit_size(struct segments *segments, int64_t now_ns, struct wakeups *wakeups)
{
	/* Until perf first sleeps, it is still copying /proc to the start of the file. */
	bool measurable = segments->first_bytes || !segments->copies_proc ||
			  child_is_asleep(&segments->perf.child);
	struct stat status;

	segments->measure_ns = now_ns + MEASURE_INTERVAL_NS;
	if (segments->cutting_ns || !measurable || stat(segments->path, &status) < 0)
		return;
	if (!segments->first_bytes)
		segments->first_bytes = status.st_size;
	if (status.st_size > segments->first_bytes + MAX(SEGMENT_BYTES, segments->first_bytes))
		segments_cover(segments, now_ns, now_ns, wakeups);
}

bool segments_poll(struct segments *segments, int64_t now_ns, struct wakeups *wakeups)
{
	bool running = perf_session_poll(&segments->perf, wakeups);

	follow_cuts(segments, now_ns);
	if (!running || !segments->perf.ready_ns)
		return running;
	if (now_ns >= segments->measure_ns)
		limit_size(segments, now_ns, wakeups);
	if (segments->asked_ns && now_ns >= segments->remind_ns) {
		child_signal(&segments->perf.child, SIGUSR2);
		segments->remind_ns = now_ns + REMINDER_NS;
	}
	wakeups_at(wakeups, segments->asked_ns ? segments->remind_ns : segments->measure_ns);
	return true;
}

const char *segments_next(const struct segments *segments, uint64_t *taken)
{
	const struct segment *next;

	*taken = MAX(*taken, segments->files.popped);
	next = queue_at(&segments->files, *taken);
	*taken += next != NULL;
	return next ? next->path : NULL;
}

void segments_prune(struct segments *segments, int64_t before_ns)
{
	const struct segment *oldest;

	while ((oldest = queue_at(&segments->files, segments->files.popped)) &&
	       oldest->end_ns < before_ns)
		drop_oldest(segments);
}

void segments_halt(struct segments *segments)
{
	child_abandon(&segments->perf.child);
	segments_prune(segments, NEVER_NS);
}
