#include "supervisor/jobs/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/files.h"

#define LOOK_AGAIN_MS 20

static int lock(const struct output *output, int fd)
{
	int64_t start_ns = clock_now_ns();

	/* A file system that has no locks is no reason to lose a session. */
	while (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
		if (!output->keep_waiting(output->context, clock_now_ns() - start_ns))
			return -1;
		poll(NULL, 0, LOOK_AGAIN_MS);
	}
	return 0;
}

/* A pipe that polls as writable takes PIPE_BUF bytes without blocking. */
static int write_to_stream(const struct output *output, int fd, struct text data)
{
	int64_t progress_ns = clock_now_ns();

	while (data.length) {
		struct text piece = { data.bytes, MIN(data.length, PIPE_BUF) };

		if (poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, LOOK_AGAIN_MS) > 0) {
			if (file_write_all(fd, piece) < 0)
				return -1;
			data = text_between(data.bytes + piece.length, data.bytes + data.length);
			progress_ns = clock_now_ns();
		} else if (!output->keep_waiting(output->context, clock_now_ns() - progress_ns)) {
			errno = ETIMEDOUT;
			return -1;
		}
	}
	return 0;
}

/* A writer that was killed may have left half a line, which must not swallow our first. */
static bool ends_mid_line(int fd, off_t size)
{
	char path[32];
	char last = '\n';
	int reader;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	reader = size ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (reader >= 0 && pread(reader, &last, 1, size - 1) != 1)
		last = '\n';
	file_close(&reader);
	return last != '\n';
}

static int write_parts(const struct output *output, int fd, const struct text *parts, size_t count)
{
	struct stat status;
	bool regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
	int result =
		regular && ends_mid_line(fd, status.st_size) ? file_write_all(fd, TEXT("\n")) : 0;
	int failure;

	for (size_t i = 0; result == 0 && i < count; i++)
		result = regular ? file_write_all(fd, parts[i]) :
				   write_to_stream(output, fd, parts[i]);

	/* The session is to outlive the crash or reset that a stall may end in. */
	if (result == 0 && regular && fdatasync(fd) < 0 && errno != EINVAL)
		result = -1;
	failure = errno;
	if (result < 0 && regular && ftruncate(fd, status.st_size) == 0)
		lseek(fd, status.st_size, SEEK_SET);
	errno = failure;
	return result;
}

/* Whether path still names the open file, which then has room or has just been rotated away. */
static int make_room(const struct output *output, int fd, size_t bytes, bool *ready)
{
	char older[PATH_MAX];
	struct stat opened;
	struct stat named;

	if (fstat(fd, &opened) < 0)
		return -1;
	if (lstat(output->path, &named) < 0)
		return errno == ENOENT ? 0 : -1;
	*ready = !S_ISREG(named.st_mode);
	if (*ready || named.st_ino != opened.st_ino || named.st_dev != opened.st_dev)
		return 0;
	*ready = !output->limit_bytes || !opened.st_size ||
		 opened.st_size + (int64_t)bytes <= output->limit_bytes;
	snprintf(older, sizeof(older), "%s.1", output->path);
	return *ready ? 0 : rename(output->path, older);
}

static int append_to_file(const struct output *output, const struct text *parts, size_t count,
			  struct error *error)
{
	size_t bytes = 0;
	bool ready = false;
	int result = 0;

	for (size_t i = 0; i < count; i++)
		bytes += parts[i].length;

	/* While we waited for the lock, its holder may have rotated the file. */
	while (result == 0 && !ready) {
		int fd = file_open_output(output->path, O_APPEND | O_NONBLOCK, FILE_PRIVATE, error);

		if (fd < 0)
			return -1;
		if (lock(output, fd) < 0)
			result = error_set(error, "another process keeps %s locked", output->path);
		else if (make_room(output, fd, bytes, &ready) < 0)
			result = error_errno(error, "cannot rotate %s", output->path);
		else if (ready && write_parts(output, fd, parts, count) < 0)
			result = error_errno(error, "cannot write %s", output->path);
		file_close(&fd);
	}
	return result;
}

int output_append(const struct output *output, const struct text *parts, size_t count,
		  struct error *error)
{
	int result;

	if (strcmp(output->path, "-") != 0)
		return append_to_file(output, parts, count, error);
	result = lock(output, STDOUT_FILENO) < 0 ? -1 :
						   write_parts(output, STDOUT_FILENO, parts, count);
	if (result < 0)
		error_errno(error, "cannot write standard output");
	flock(STDOUT_FILENO, LOCK_UN);
	return result;
}
