#include "supervisor/detect/link.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/memory.h"
#include "sys/signals.h"

/* Some seconds' worth, should the session loop be held up. */
#define SPARE_ITEMS 128
#define ITEMS_PER_CPU 8

/* With cold caches, waiting for a signal costs much less than a poll() on descriptors. */
#define WAKE_SIGNAL SIGURG

static sigset_t wake_signal;

int link_open(struct link *link, size_t cpu_count, struct error *error)
{
	size_t capacity = SPARE_ITEMS + cpu_count * ITEMS_PER_CPU;

	queue_init(&link->notices, capacity, sizeof(struct notice));
	queue_init(&link->observations, capacity, sizeof(struct observation));
	link->followed_ns = memory_alloc(cpu_count, sizeof(*link->followed_ns));
	wake_signal = signals_block(WAKE_SIGNAL);
	link->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	return link->wake_fd < 0 ? error_errno(error, "cannot make an eventfd") : 0;
}

void link_wake_session_loop(const struct link *link)
{
	eventfd_write(link->wake_fd, 1);
}

void link_wake_realtime_loop(void)
{
	kill(getpid(), WAKE_SIGNAL);
}

void link_sleep_until(int64_t time_ns)
{
	const struct timespec timeout = clock_timespec(MAX(time_ns - clock_now_ns(), 0));

	sigtimedwait(&wake_signal, NULL, &timeout);
}
