/*
 * What a poll loop waits for. Each of its parts adds descriptors and deadlines on every turn.
 */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

#define WAKEUPS_MAX 128

struct wakeups {
	struct pollfd fds[WAKEUPS_MAX];
	nfds_t count;
	int64_t deadline_ns;
};

void wakeups_clear(struct wakeups *wakeups);

/* When fd is readable. -1 is passed over. */
void wakeups_on(struct wakeups *wakeups, int fd);
void wakeups_at(struct wakeups *wakeups, int64_t deadline_ns);

void wakeups_wait(struct wakeups *wakeups);

/* After the wait: whether fd was among those that ended it. */
bool wakeups_fired(const struct wakeups *wakeups, int fd);
