#include "watch/service/io_thread.h"

#include <errno.h>
#include <sys/socket.h>

#include "sys/clock.h"
#include "sys/thread.h"
#include "ui/log.h"

/* Longer than a clerk on a starved CPU waits for its turn. */
#define PATIENCE_NS (3 * SECOND_NS)

static void *serve(void *context)
{
	const struct io_thread *io_thread = context;
	char errand[LOG_LINE_BYTES + 2];
	ssize_t got;

	while ((got = recv(io_thread->fds[0], errand, sizeof(errand) - 1, 0)) != 0) {
		if (got < 0)
			continue;
		errand[got] = '\0';
		io_thread->run(errand[0], errand + 1);
	}
	return NULL;
}

int io_thread_start(struct io_thread *io_thread, const char *name, const cpu_set_t *cpus,
		    struct error *error)
{
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, io_thread->fds) < 0 ||
	    (errno = thread_start(&io_thread->thread, name, cpus, serve, io_thread)))
		return error_errno(error, "cannot start the %s thread", name);
	io_thread->started = true;
	return 0;
}

bool io_thread_send(const struct io_thread *io_thread, int kind, struct text words)
{
	char head = (char)kind;
	struct iovec parts[] = { { &head, 1 }, { (void *)words.bytes, words.length } };
	const struct msghdr errand = { .msg_iov = parts, .msg_iovlen = 2 };

	return io_thread->started &&
	       sendmsg(io_thread->fds[1], &errand, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

void io_thread_stop(struct io_thread *io_thread)
{
	struct timespec deadline = clock_timespec(clock_wall_ns() + PATIENCE_NS);

	if (!io_thread->started)
		return;
	io_thread->started = false;
	shutdown(io_thread->fds[1], SHUT_WR);
	pthread_timedjoin_np(io_thread->thread, NULL, &deadline);
}
