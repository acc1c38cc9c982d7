#include "offcpu/wakers.h"

#include "profile/frame.h"
#include "sys/clock.h"
#include "trace/wait_reason.h"

/* From an exit until a waiter runs: the process's memory is freed first. */
#define LONGEST_EXIT_NS (50 * MILLISECOND_NS)

static struct waking *entry_of(struct hashmap *wakings, int id)
{
	wakings->value_size = sizeof(struct waking);
	return hashmap_entry(wakings, HASHMAP_KEY(id));
}

static void set(struct waking *waking, int64_t time_ns, int tid, struct text thread)
{
	waking->time_ns = time_ns;
	waking->tid = tid;
	text_copy(thread, waking->thread, sizeof(waking->thread));
}

void wakers_add(struct wakers *wakers, const struct sample *sample)
{
	const struct text function = sample_own_function(sample);
	struct waking *waking;
	int woken = 0;

	/* "comm=NAME pid=N prio=N ...", where the name may hold anything. */
	for (struct text rest = sample->detail, word; (word = text_word(&rest)).length;)
		if (text_skip(&word, "pid="))
			text_to_int(word, &woken);
	if (woken <= 0 || sample->tid <= 0)
		return;
	waking = entry_of(&wakers->by_woken_tid, woken);

	/* Some kernels repeat a wake-up, without a stack, among the woken thread's events. */
	if (function.length || waking->tid != sample->tid ||
	    sample->time_ns - waking->time_ns > MILLISECOND_NS) {
		waking->function.length = 0;
		buffer_append(&waking->function, function);
	}
	set(waking, sample->time_ns, sample->tid, sample->thread);
}

void wakers_add_exit(struct wakers *wakers, const struct task_event *event, struct text thread)
{
	set(entry_of(&wakers->by_pid, event->pid), event->time_ns, event->tid, thread);
	set(entry_of(&wakers->by_parent_pid, event->parent_pid), event->time_ns, event->tid,
	    thread);
	set(&wakers->latest_exit, event->time_ns, event->tid, thread);
}

static bool reads_pipe(const struct sample *wait)
{
	for (size_t i = 0; i < wait->depth && wait->frames[i].kind != FRAME_USER; i++)
		if (text_ends_with(wait->frames[i].name, "pipe_read"))
			return true;
	return false;
}

/* The latest exit that could have ended the wait: by a join, a SIGCHLD or the closing of a pipe. */
static const struct waking *find_exit(struct wakers *wakers, const struct sample *wait)
{
	const enum wait_kind kind = wait_reason_in_kernel(wait);
	const int64_t end_ns = wait->time_ns + (int64_t)wait->weight;
	const struct waking *exit = NULL;

	if (kind == WAIT_FUTEX)
		exit = entry_of(&wakers->by_pid, wait->pid);
	else if (kind == WAIT_CHILD_END || kind == WAIT_POLL || kind == WAIT_UNKNOWN)
		exit = entry_of(&wakers->by_parent_pid, wait->pid);
	else if (reads_pipe(wait))
		exit = &wakers->latest_exit;
	if (!exit || exit->time_ns < wait->time_ns || exit->time_ns >= end_ns)
		return NULL;
	return kind == WAIT_CHILD_END || end_ns - exit->time_ns <= LONGEST_EXIT_NS ? exit : NULL;
}

const struct waker *wakers_find(struct wakers *wakers, const struct sample *wait)
{
	const int64_t end_ns = wait->time_ns + (int64_t)wait->weight;
	const struct waking *waking;

	if (wait->state != SAMPLE_BLOCKED)
		return NULL;
	waking = entry_of(&wakers->by_woken_tid, wait->tid);
	if (waking->time_ns >= wait->time_ns && waking->time_ns <= end_ns)
		wakers->found =
			(struct waker){ waking->time_ns, waking->tid, text_of(waking->thread),
					buffer_text(&waking->function) };
	else if ((waking = find_exit(wakers, wait)))
		wakers->found = (struct waker){ end_ns, waking->tid, text_of(waking->thread),
						TEXT(WAKER_EXITING) };
	return waking ? &wakers->found : NULL;
}

void waker_describe(const struct waker *waker, struct buffer *out)
{
	if (waker->thread.length && !text_starts_with(waker->thread, ":"))
		buffer_append(out, waker->thread);
	else
		buffer_printf(out, "tid %d", waker->tid);
	if (text_is(waker->function, WAKER_EXITING))
		buffer_append(out, TEXT(", by its exit"));
	else if (waker->function.length)
		buffer_printf(out, " in %.*s", TEXT_ARGS(waker->function));
}

void wakers_free(struct wakers *wakers)
{
	for (size_t i = 0; i < wakers->by_woken_tid.count; i++)
		buffer_free(&((struct waking *)hashmap_value(&wakers->by_woken_tid, i))->function);
	hashmap_free(&wakers->by_woken_tid);
	hashmap_free(&wakers->by_pid);
	hashmap_free(&wakers->by_parent_pid);
}
