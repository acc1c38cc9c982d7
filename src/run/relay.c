#include "run/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include "run/stream_copy.h"
#include "sys/clock.h"
#include "sys/files.h"
#include "sys/signals.h"

#define STREAMS 2

/* More than a pipe holds. Anything beyond it was written by a process that outlives the command. */
#define DRAIN_CHUNKS 256

struct stream {
	int write_fd; /* the command's end of a pipe or pseudo-terminal */
	struct stream_copy copy;
};

struct copier {
	struct stream streams[STREAMS];
	int control_fds[2]; /* a socket pair; the first end is the parent's */
};

static void copy_window_size(const struct stream *stream)
{
	struct winsize size;

	if (ioctl(stream->copy.output_fd, TIOCGWINSZ, &size) == 0)
		ioctl(stream->copy.read_fd, TIOCSWINSZ, &size);
}

/* If our output is a terminal the command gets one too, since buffering and colour depend on it. */
static bool open_terminal(struct stream *stream)
{
	struct termios modes;
	char name[64];

	if (tcgetattr(stream->copy.output_fd, &modes) < 0)
		return false;
	stream->copy.read_fd = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (unlockpt(stream->copy.read_fd) == 0 &&
	    !ptsname_r(stream->copy.read_fd, name, sizeof(name)))
		stream->write_fd = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (stream->write_fd < 0) {
		file_close(&stream->copy.read_fd);
		return false;
	}
	/* The real terminal adds the carriage returns. */
	modes.c_oflag &= ~(tcflag_t)OPOST;
	tcsetattr(stream->write_fd, TCSANOW, &modes);
	copy_window_size(stream);
	return true;
}

static int open_stream(struct stream *stream, const char *log_path, struct error *error)
{
	int ends[2];

	if (!open_terminal(stream)) {
		if (pipe2(ends, O_CLOEXEC) < 0)
			return error_errno(error, "cannot make a pipe for the command's output");
		stream->copy.read_fd = ends[0];
		stream->write_fd = ends[1];
	}
	fcntl(stream->copy.read_fd, F_SETFL, O_NONBLOCK);
	stream->copy.log_fd = file_open_output(log_path, O_EXCL, FILE_PRIVATE, error);
	return stream->copy.log_fd < 0 ? -1 : 0;
}

static void drain_and_reply(struct copier *copier)
{
	struct relay_report report = { 0 };

	for (int i = 0; i < STREAMS; i++) {
		struct stream_copy *copy = &copier->streams[i].copy;

		for (int chunk = 0; chunk < DRAIN_CHUNKS && stream_copy_some(copy);)
			chunk++;
		report.log_errno = report.log_errno ?: copy->log_errno;
		report.held_ns += copy->held_ns;
		report.unlogged_bytes += copy->unlogged_bytes;
	}
	send(copier->control_fds[1], &report, sizeof(report), MSG_NOSIGNAL);
	file_close(&copier->control_fds[1]);
}

static int copy_until_closed(void *context)
{
	struct copier *copier = context;
	struct stream *streams = copier->streams;
	struct error ignored;

	/* Survive the signals sent to the whole job, so that the command's last output is copied.
	 */
	int signal_fd = signals_open(&ignored, SIGWINCH, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1,
				     SIGUSR2, SIGPIPE, SIGXFSZ);

	prctl(PR_SET_PDEATHSIG, 0);
	file_close(&copier->control_fds[0]);
	for (int i = 0; i < STREAMS; i++) {
		file_close(&streams[i].write_fd);
		if (!isatty(streams[i].copy.read_fd))
			stream_copy_prepare_pipe(&streams[i].copy);
	}

	while (streams[0].copy.read_fd >= 0 || streams[1].copy.read_fd >= 0 ||
	       copier->control_fds[1] >= 0) {
		struct pollfd fds[] = { { .fd = streams[0].copy.read_fd, .events = POLLIN },
					{ .fd = streams[1].copy.read_fd, .events = POLLIN },
					{ .fd = copier->control_fds[1], .events = POLLIN },
					{ .fd = signal_fd, .events = POLLIN } };

		poll(fds, COUNT_OF(fds), -1);
		for (int i = 0; i < STREAMS; i++) {
			if (fds[i].revents)
				stream_copy_some(&streams[i].copy);
			if (fds[STREAMS + 1].revents)
				copy_window_size(&streams[i]);
		}
		if (fds[STREAMS].revents)
			drain_and_reply(copier);
		if (fds[STREAMS + 1].revents)
			signals_next(signal_fd);
	}
	return 0;
}

static int open_copier(struct copier *copier, const struct results *results, struct error *error)
{
	static const char *const logs[STREAMS] = { RESULTS_STDOUT, RESULTS_STDERR };

	if (results_make_directory(results, RESULTS_LOGS, error) < 0)
		return -1;
	for (int i = 0; i < STREAMS; i++)
		if (open_stream(&copier->streams[i], results_path(results, "%s", logs[i]).string,
				error) < 0)
			return -1;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, copier->control_fds) < 0)
		return error_errno(error, "cannot relay the command's output");
	return 0;
}

int relay_start(struct relay *relay, const struct results *results, int64_t log_bytes,
		struct error *error)
{
	const int64_t room_bytes = log_bytes ?: INT64_MAX;
	struct copier copier = {
		.streams = { { -1, { -1, STDOUT_FILENO, -1, .log_room_bytes = room_bytes } },
			     { -1, { -1, STDERR_FILENO, -1, .log_room_bytes = room_bytes } } },
		.control_fds = { -1, -1 }
	};
	const struct child_plan plan = { .out.kind = CHILD_INHERIT,
					 .err.kind = CHILD_INHERIT,
					 .same_group = true,
					 .in_child = copy_until_closed,
					 .context = &copier };
	int result = open_copier(&copier, results, error);

	if (result == 0)
		result = child_start(&relay->child, &plan, error);
	for (int i = 0; i < STREAMS; i++) {
		relay->outputs[i] = (struct child_stream){ CHILD_FD, copier.streams[i].write_fd };
		file_close(&copier.streams[i].copy.read_fd);
		file_close(&copier.streams[i].copy.log_fd);
	}
	relay->control_fd = copier.control_fds[0];
	file_close(&copier.control_fds[1]);
	if (result < 0) {
		relay_close_outputs(relay);
		file_close(&relay->control_fd);
	}
	return result;
}

void relay_close_outputs(struct relay *relay)
{
	for (int i = 0; i < STREAMS; i++)
		if (relay->outputs[i].kind == CHILD_FD)
			file_close(&relay->outputs[i].fd);
}

int relay_finish(struct relay *relay, struct relay_report *report, struct error *error)
{
	ssize_t got;

	if (!relay->child.pid)
		return 0;
	relay_close_outputs(relay);
	shutdown(relay->control_fd, SHUT_WR);
	got = read(relay->control_fd, report, sizeof(*report));
	file_close(&relay->control_fd);

	/* If the relay stays, a background process still writes to it, and it is left running. */
	child_wait(&relay->child, clock_now_ns() + 10 * MILLISECOND_NS);
	if (got != sizeof(*report))
		return error_set(error, "the command's output was cut off: its relay was killed");
	errno = report->log_errno;
	return errno ? error_errno(error, "the logs in " RESULTS_LOGS "/ are incomplete") : 0;
}
