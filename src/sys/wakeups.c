#include "sys/wakeups.h"

#include "sys/clock.h"

/* How often to look when the descriptors cannot all be waited on. */
#define BLIND_POLL_NS (10 * MILLISECOND_NS)

void wakeups_clear(struct wakeups *wakeups)
{
	wakeups->count = 0;
	wakeups->deadline_ns = NEVER_NS;
}

void wakeups_on(struct wakeups *wakeups, int fd)
{
	if (wakeups->count == WAKEUPS_MAX)
		wakeups_at(wakeups, clock_now_ns() + BLIND_POLL_NS);
	else if (fd >= 0)
		wakeups->fds[wakeups->count++] = (struct pollfd){ .fd = fd, .events = POLLIN };
}

void wakeups_at(struct wakeups *wakeups, int64_t deadline_ns)
{
	if (deadline_ns < wakeups->deadline_ns)
		wakeups->deadline_ns = deadline_ns;
}

void wakeups_wait(struct wakeups *wakeups)
{
	int64_t left_ns = wakeups->deadline_ns - clock_now_ns();
	struct timespec timeout = clock_timespec(left_ns > 0 ? left_ns : 0);

	/*
	 * Not a timerfd: on PREEMPT_RT that expires in a thread which a hog can starve, whereas a
	 * real-time sleeper's timer expires in the interrupt. ppoll() fails when memory or the
	 * descriptor limit is short, and a real-time loop must not spin then.
	 */
	if (ppoll(wakeups->fds, wakeups->count, wakeups->deadline_ns == NEVER_NS ? NULL : &timeout,
		  NULL) < 0) {
		timeout = clock_timespec(BLIND_POLL_NS);
		nanosleep(&timeout, NULL);
		for (nfds_t i = 0; i < wakeups->count; i++)
			if (poll(&wakeups->fds[i], 1, 0) < 0)
				wakeups->fds[i].revents = POLLIN;
	}
}

bool wakeups_fired(const struct wakeups *wakeups, int fd)
{
	for (nfds_t i = 0; i < wakeups->count; i++)
		if (wakeups->fds[i].fd == fd)
			return wakeups->fds[i].revents;
	return false;
}
