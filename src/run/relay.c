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

#include "sys/clock.h"
#include "sys/files.h"
#include "sys/signals.h"

#define STREAMS 2
#define CHUNK_BYTES (64 * 1024)

/* More than a pipe can hold: what comes after this is from a process that outlives the command. */
#define CHUNKS_TO_CATCH_UP 256

struct stream {
	int inlet_fd;
	int source_fd;
	int shown_fd;
	int log_fd;
};

struct copier {
	struct stream streams[STREAMS];
	int talk_fds[2]; /* the relay's owner has the first */
	int log_errno;
};

static void copy_window_size(const struct stream *stream)
{
	struct winsize size;

	if (ioctl(stream->shown_fd, TIOCGWINSZ, &size) == 0)
		ioctl(stream->source_fd, TIOCSWINSZ, &size);
}

/* Programs buffer and colour by whether they write to a terminal, so that is what they get. */
static bool open_terminal(struct stream *stream)
{
	struct termios modes;
	char name[64];

	if (tcgetattr(stream->shown_fd, &modes) < 0)
		return false;
	stream->source_fd = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (unlockpt(stream->source_fd) == 0 && !ptsname_r(stream->source_fd, name, sizeof(name)))
		stream->inlet_fd = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (stream->inlet_fd < 0) {
		file_close(&stream->source_fd);
		return false;
	}
	/* The real terminal adds the carriage returns. */
	modes.c_oflag &= ~(tcflag_t)OPOST;
	tcsetattr(stream->inlet_fd, TCSANOW, &modes);
	copy_window_size(stream);
	return true;
}

static int open_stream(struct stream *stream, const char *log_path, struct error *error)
{
	int ends[2];

	if (!open_terminal(stream)) {
		if (pipe2(ends, O_CLOEXEC) < 0)
			return error_errno(error, "cannot make a pipe for the command's output");
		stream->source_fd = ends[0];
		stream->inlet_fd = ends[1];
	}
	fcntl(stream->source_fd, F_SETFL, O_NONBLOCK);
	stream->log_fd = file_open_output(log_path, O_EXCL, FILE_PRIVATE, error);
	return stream->log_fd < 0 ? -1 : 0;
}

/* Whoever reads us must see the end of this stream, even while the other goes on. */
static void end_stream(struct stream *stream)
{
	file_close(&stream->source_fd);
	file_close(&stream->shown_fd);
}

/* True if there was something to copy. */
static bool copy_chunk(struct copier *copier, struct stream *stream)
{
	static char chunk[CHUNK_BYTES];
	ssize_t got = read(stream->source_fd, chunk, sizeof(chunk));
	struct text data = { chunk, (size_t)got };

	if (got <= 0) {
		if (got == 0 || (errno != EAGAIN && errno != EINTR))
			end_stream(stream);
		return false;
	}
	if (stream->log_fd >= 0 && file_write_all(stream->log_fd, data) < 0) {
		copier->log_errno = errno;
		file_close(&stream->log_fd);
	}
	/* Our reader has gone, as head does. Closing passes the broken pipe on to the command. */
	if (file_write_all(stream->shown_fd, data) < 0)
		end_stream(stream);
	return true;
}

static void catch_up_and_answer(struct copier *copier)
{
	for (int i = 0; i < STREAMS; i++)
		for (int chunk = 0; chunk < CHUNKS_TO_CATCH_UP; chunk++)
			if (!copy_chunk(copier, &copier->streams[i]))
				break;
	send(copier->talk_fds[1], &copier->log_errno, sizeof(copier->log_errno), MSG_NOSIGNAL);
	file_close(&copier->talk_fds[1]);
}

static int copy_until_closed(void *context)
{
	struct copier *copier = context;
	struct stream *streams = copier->streams;
	struct error ignored;

	/* What is sent to the whole job is for the command, whose last words must get through. */
	int signal_fd = signals_open(&ignored, SIGWINCH, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1,
				     SIGUSR2, SIGPIPE, SIGXFSZ);

	prctl(PR_SET_PDEATHSIG, 0);
	file_close(&copier->talk_fds[0]);
	for (int i = 0; i < STREAMS; i++)
		file_close(&streams[i].inlet_fd);

	while (streams[0].source_fd >= 0 || streams[1].source_fd >= 0 || copier->talk_fds[1] >= 0) {
		struct pollfd fds[] = { { .fd = streams[0].source_fd, .events = POLLIN },
					{ .fd = streams[1].source_fd, .events = POLLIN },
					{ .fd = copier->talk_fds[1], .events = POLLIN },
					{ .fd = signal_fd, .events = POLLIN } };

		poll(fds, COUNT_OF(fds), -1);
		for (int i = 0; i < STREAMS; i++) {
			if (fds[i].revents)
				copy_chunk(copier, &streams[i]);
			if (fds[STREAMS + 1].revents)
				copy_window_size(&streams[i]);
		}
		if (fds[STREAMS].revents)
			catch_up_and_answer(copier);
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
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, copier->talk_fds) < 0)
		return error_errno(error, "cannot relay the command's output");
	return 0;
}

int relay_start(struct relay *relay, const struct results *results, struct error *error)
{
	struct copier copier = { .streams = { { -1, -1, STDOUT_FILENO, -1 },
					      { -1, -1, STDERR_FILENO, -1 } },
				 .talk_fds = { -1, -1 } };
	const struct child_plan plan = { .out.kind = CHILD_INHERIT,
					 .err.kind = CHILD_INHERIT,
					 .same_group = true,
					 .in_child = copy_until_closed,
					 .context = &copier };
	int result = open_copier(&copier, results, error);

	if (result == 0)
		result = child_start(&relay->child, &plan, error);
	for (int i = 0; i < STREAMS; i++) {
		relay->inlets[i] = (struct child_stream){ CHILD_FD, copier.streams[i].inlet_fd };
		file_close(&copier.streams[i].source_fd);
		file_close(&copier.streams[i].log_fd);
	}
	relay->talk_fd = copier.talk_fds[0];
	file_close(&copier.talk_fds[1]);
	if (result < 0) {
		relay_close_inlets(relay);
		file_close(&relay->talk_fd);
	}
	return result;
}

void relay_close_inlets(struct relay *relay)
{
	for (int i = 0; i < STREAMS; i++)
		if (relay->inlets[i].kind == CHILD_FD)
			file_close(&relay->inlets[i].fd);
}

int relay_finish(struct relay *relay, struct error *error)
{
	int log_errno = 0;
	ssize_t got;

	if (!relay->child.pid)
		return 0;
	relay_close_inlets(relay);
	shutdown(relay->talk_fd, SHUT_WR);
	got = read(relay->talk_fd, &log_errno, sizeof(log_errno));
	file_close(&relay->talk_fd);

	/* If it is still there, it has a writer to serve, and is left to it. */
	child_wait(&relay->child, clock_now_ns() + 10 * MILLISECOND_NS);
	if (got != sizeof(log_errno))
		return error_set(error, "the command's output was cut off: its relay was killed");
	errno = log_errno;
	return errno ? error_errno(error, "the logs in " RESULTS_LOGS "/ are incomplete") : 0;
}
