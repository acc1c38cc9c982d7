#include "trace/wait_reason.h"

#include "profile/frame.h"

/* Prefixes of function names. The first prefix that matches any kernel frame decides. */
static const struct {
	const char *function;
	enum wait_kind wait;
} patterns[] = {
	{ "io_schedule", WAIT_DISK },
	{ "handle_mm_fault", WAIT_FAULT },
	{ "__mutex_lock", WAIT_KERNEL_LOCK },
	{ "rwsem_down", WAIT_KERNEL_LOCK },
	{ "futex_", WAIT_FUTEX },
	{ "rt_mutex_", WAIT_KERNEL_LOCK },
	{ "do_nanosleep", WAIT_SLEEP },
	{ "hrtimer_nanosleep", WAIT_SLEEP },
	{ "do_epoll_wait", WAIT_POLL },
	{ "ep_poll", WAIT_POLL },
	{ "do_sys_poll", WAIT_POLL },
	{ "do_select", WAIT_POLL },
	{ "pipe_", WAIT_PIPE },
	{ "anon_pipe_", WAIT_PIPE },
	{ "sock_", WAIT_SOCKET },
	{ "sk_", WAIT_SOCKET },
	{ "inet_", WAIT_SOCKET },
	{ "unix_", WAIT_SOCKET },
	{ "n_tty_", WAIT_TERMINAL },
	{ "timerfd_read", WAIT_SLEEP },
	{ "do_wait_intr", WAIT_UNKNOWN },
	{ "do_wait", WAIT_CHILD_END },
	{ "kernel_clone", WAIT_CHILD_START },
	{ "do_signal_stop", WAIT_STOPPED },
	{ "__refrigerator", WAIT_FROZEN },
	{ "do_freezer_trap", WAIT_FROZEN },
	{ "kthread", WAIT_NO_WORK },
};

/* Each of these lists parts of names, with a blank between them. */
#define SEMAPHORE_LOCKING "rwsem_ down_read down_write rwbase_"
#define TAKES_MMAP_LOCK                                                                            \
	"mmap munmap mprotect mremap madvise mlock brk lock_mm_ do_user_addr_fault do_page_fault"
#define WAITS_FOR_DISK "jbd2_ submit_bio_wait blk_ balance_dirty_pages xlog_ btrfs_sync"
#define AWAITS_SIGNAL "sys_pause sigsuspend sigtimedwait"
#define LOCKS_MUTEX "mutex_lock mutex_timedlock mutex_clocklock lll_lock_wait Mutex::lock"
#define LOCKS_RWLOCK "pthread_rwlock_ RwLock::"
#define AWAITS_EVENT "cond_ Condvar sem_ barrier _join park"

static bool names_any(struct text name, const char *parts)
{
	for (struct text rest = text_of(parts), part;
	     name.length && (part = text_word(&rest)).length;)
		if (memmem(name.bytes, name.length, part.bytes, part.length))
			return true;
	return false;
}

static bool passes_through(const struct sample *sample, bool in_kernel, const char *parts)
{
	for (size_t i = 0; i < sample->depth; i++)
		if ((sample->frames[i].kind != FRAME_USER) == in_kernel &&
		    names_any(sample->frames[i].name, parts))
			return true;
	return false;
}

/* The lock has no name on the stack, so it is known by the function that takes it. */
static bool waits_for_mmap_lock(const struct sample *sample)
{
	bool locking = false;

	for (size_t i = 0; i < sample->depth && sample->frames[i].kind != FRAME_USER; i++) {
		if (names_any(sample->frames[i].name, SEMAPHORE_LOCKING))
			locking = true;
		else if (locking)
			return names_any(sample->frames[i].name, TAKES_MMAP_LOCK);
	}
	return passes_through(sample, true, "vma_start_write");
}

enum wait_kind wait_reason_in_kernel(const struct sample *sample)
{
	for (size_t pattern = 0; pattern < COUNT_OF(patterns); pattern++)
		for (size_t i = 0; i < sample->depth && sample->frames[i].kind != FRAME_USER; i++)
			if (text_starts_with(sample->frames[i].name, patterns[pattern].function))
				return patterns[pattern].wait;
	return WAIT_UNKNOWN;
}

enum wait_kind wait_reason_of_futex(const struct sample *sample)
{
	if (passes_through(sample, false, LOCKS_RWLOCK))
		return WAIT_RWLOCK;
	return passes_through(sample, false, LOCKS_MUTEX) ? WAIT_MUTEX : WAIT_FUTEX;
}

enum wait_kind wait_reason_of(const struct sample *sample)
{
	enum wait_kind wait = wait_reason_in_kernel(sample);

	if (waits_for_mmap_lock(sample))
		return WAIT_MMAP_LOCK;
	if (passes_through(sample, true, AWAITS_SIGNAL))
		return WAIT_SIGNAL;
	if (wait == WAIT_FUTEX && passes_through(sample, true, "futex_lock_pi"))
		return WAIT_PI_MUTEX;
	if (!wait && passes_through(sample, true, "get_signal") &&
	    passes_through(sample, true, "do_exit"))
		return WAIT_UNINTERRUPTIBLE;
	if (wait == WAIT_FUTEX && wait_reason_of_futex(sample) != WAIT_FUTEX)
		return wait_reason_of_futex(sample);
	if (wait != WAIT_KERNEL_LOCK && passes_through(sample, true, WAITS_FOR_DISK))
		wait = WAIT_DISK;
	return wait == WAIT_DISK && passes_through(sample, true, "handle_mm_fault") ?
		       WAIT_MAJOR_FAULT :
		       wait;
}

/* A shared C library always has the names of its locks, so another wait in it is for none. */
bool wait_reason_may_be_lock(const struct sample *sample)
{
	const struct frame *frame = sample->frames, *end = frame + sample->depth;

	while (frame < end && frame->kind != FRAME_USER)
		frame++;
	return wait_reason_of(sample) == WAIT_FUTEX &&
	       !passes_through(sample, false, AWAITS_EVENT) &&
	       (frame == end || !frame_is_system_library(frame) || text_is(frame->name, "syscall"));
}

const char *wait_reason_words(enum wait_kind wait)
{
	static const char *const words[WAIT_COUNT] = {
		[WAIT_UNKNOWN] = "blocked on something else",
		[WAIT_SLEEP] = "blocked in a sleep",
		[WAIT_FUTEX] = "blocked on a lock or condition (futex)",
		[WAIT_POLL] = "blocked in poll, select or epoll",
		[WAIT_PIPE] = "blocked on a pipe",
		[WAIT_SOCKET] = "blocked on a socket",
		[WAIT_TERMINAL] = "blocked on a terminal",
		[WAIT_CHILD_END] = "blocked until a child ends",
		[WAIT_CHILD_START] = "blocked until a child starts",
		[WAIT_STOPPED] = "stopped by a signal",
		[WAIT_NO_WORK] = "blocked: a kernel thread without work",
		[WAIT_SIGNAL] = "blocked until a signal comes",
		[WAIT_MUTEX] = "blocked on a mutex",
		[WAIT_PI_MUTEX] = "blocked on a priority-inheritance mutex",
		[WAIT_RWLOCK] = "blocked on a read-write lock",
		[WAIT_FROZEN] = "frozen with its cgroup",
		[WAIT_UNINTERRUPTIBLE] = "blocked in an uninterruptible sleep",
		[WAIT_DISK] = "blocked on disk I/O",
		[WAIT_FAULT] = "blocked in a page fault",
		[WAIT_MAJOR_FAULT] = "blocked in a major page fault",
		[WAIT_MMAP_LOCK] = "blocked on mmap_lock",
		[WAIT_KERNEL_LOCK] = "blocked on a kernel lock",
	};

	return words[wait];
}
