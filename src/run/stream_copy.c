#include "run/stream_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/files.h"

#define PIPE_BYTES (1 << 20)
#define CHUNK_BYTES (64 * 1024)

/* Spliced pieces are not merged, so a few small ones would fill the output's pipe. */
#define LEAST_SPLICED_BYTES (16 * 1024)

enum { READ_END, WRITE_END };

void stream_copy_prepare_pipe(struct stream_copy *copy)
{
	if (pipe2(copy->spare_fds, O_CLOEXEC) < 0)
		return;
	fcntl(copy->read_fd, F_SETPIPE_SZ, PIPE_BYTES);
	fcntl(copy->spare_fds[WRITE_END], F_SETPIPE_SZ, PIPE_BYTES);
	copy->pipe_bytes = MAX(fcntl(copy->read_fd, F_GETPIPE_SZ), 0);
}

/* Closes our output too, so that its reader sees end of file while the other stream goes on. */
static void end_stream(struct stream_copy *copy)
{
	file_close(&copy->read_fd);
	file_close(&copy->output_fd);
}

static void end_log(struct stream_copy *copy)
{
	copy->log_errno = errno;
	file_close(&copy->log_fd);
}

static size_t log_room(const struct stream_copy *copy, size_t bytes)
{
	return copy->log_fd < 0 ? 0 : (size_t)MIN((int64_t)bytes, copy->log_room_bytes);
}

static void count_logged(struct stream_copy *copy, size_t logged, size_t bytes)
{
	copy->log_room_bytes -= (int64_t)logged;
	if (!copy->log_room_bytes)
		copy->unlogged_bytes += (int64_t)(bytes - logged);
}

/* Moves bytes that the pipe holds. */
static int move(int pipe_fd, int to_fd, size_t bytes)
{
	static char chunk[CHUNK_BYTES];

	while (bytes) {
		ssize_t moved = splice(pipe_fd, NULL, to_fd, NULL, bytes, SPLICE_F_NONBLOCK);

		/* Nothing can be spliced to a file that is opened to append. */
		if (moved < 0 && errno == EINVAL) {
			moved = read(pipe_fd, chunk, MIN(bytes, sizeof(chunk)));
			if (moved > 0 &&
			    file_write_all(to_fd, (struct text){ chunk, (size_t)moved }) < 0)
				return -1;
		}
		if (moved > 0)
			bytes -= (size_t)moved;
		else if (moved < 0 && errno == EAGAIN)
			poll(&(struct pollfd){ .fd = to_fd, .events = POLLOUT }, 1, -1);
		else
			return -1;
	}
	return 0;
}

static void splice_some(struct stream_copy *copy, size_t available)
{
	const size_t room = log_room(copy, available);
	const ssize_t logged = room ? tee(copy->read_fd, copy->spare_fds[WRITE_END], room, 0) : 0;
	const size_t bytes = logged > 0 ? (size_t)logged : available;
	int64_t log_ns;
	int result, waiting;

	/* The output comes first, so that its reader and the command go on while the log is
	 * written. */
	result = move(copy->read_fd, copy->output_fd, bytes);
	log_ns = clock_now_ns();
	if (logged < 0 || (logged && move(copy->spare_fds[READ_END], copy->log_fd, bytes) < 0))
		end_log(copy);
	count_logged(copy, (size_t)MAX(logged, 0), bytes);

	/* A pipe's pages are seldom all full. */
	if (ioctl(copy->read_fd, FIONREAD, &waiting) == 0 && waiting > copy->pipe_bytes / 4 * 3)
		copy->held_ns += clock_now_ns() - log_ns;
	if (result < 0)
		end_stream(copy);
}

static bool read_some(struct stream_copy *copy)
{
	static char chunk[CHUNK_BYTES];
	const ssize_t got = read(copy->read_fd, chunk, sizeof(chunk));
	size_t logged;

	if (got <= 0) {
		if (got == 0 || (errno != EAGAIN && errno != EINTR))
			end_stream(copy);
		return false;
	}
	logged = log_room(copy, (size_t)got);
	if (logged && file_write_all(copy->log_fd, (struct text){ chunk, logged }) < 0)
		end_log(copy);
	count_logged(copy, logged, (size_t)got);

	/* Our reader has exited, as head(1) does. Closing gives the command its own SIGPIPE. */
	if (file_write_all(copy->output_fd, (struct text){ chunk, (size_t)got }) < 0)
		end_stream(copy);
	return true;
}

bool stream_copy_some(struct stream_copy *copy)
{
	int available;

	if (!copy->pipe_bytes || ioctl(copy->read_fd, FIONREAD, &available) < 0 ||
	    available < LEAST_SPLICED_BYTES)
		return read_some(copy);
	splice_some(copy, (size_t)available);
	return true;
}
