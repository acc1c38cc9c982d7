#include "watch/clerk.h"

#include <errno.h>
#include <sys/socket.h>

#include "sys/clock.h"
#include "sys/log.h"
#include "sys/thread.h"

/* Longer than a clerk on a starved CPU waits for its turn. */
#define PATIENCE_NS (3 * SECOND_NS)

static void *serve(void *context)
{
	const struct clerk *clerk = context;
	char errand[LOG_LINE_BYTES + 2];
	ssize_t got;

	while ((got = recv(clerk->fds[0], errand, sizeof(errand) - 1, 0)) != 0) {
		if (got < 0)
			continue;
		errand[got] = '\0';
		clerk->run(errand[0], errand + 1);
	}
	return NULL;
}

int clerk_start(struct clerk *clerk, const char *name, const cpu_set_t *cpus, struct error *error)
{
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, clerk->fds) < 0 ||
	    (errno = thread_start(&clerk->thread, name, cpus, serve, clerk)))
		return error_errno(error, "cannot start the %s thread", name);
	clerk->started = true;
	return 0;
}

bool clerk_send(const struct clerk *clerk, int kind, struct text words)
{
	char head = (char)kind;
	struct iovec parts[] = { { &head, 1 }, { (void *)words.bytes, words.length } };
	const struct msghdr errand = { .msg_iov = parts, .msg_iovlen = 2 };

	return clerk->started && sendmsg(clerk->fds[1], &errand, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

void clerk_stop(struct clerk *clerk)
{
	struct timespec deadline = clock_timespec(clock_wall_ns() + PATIENCE_NS);

	if (!clerk->started)
		return;
	clerk->started = false;
	shutdown(clerk->fds[1], SHUT_WR);
	pthread_timedjoin_np(clerk->thread, NULL, &deadline);
}
