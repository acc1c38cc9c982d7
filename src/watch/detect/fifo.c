#include "watch/detect/fifo.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/files.h"

/* After each read, so that a flood does not keep the loop busy. */
#define PAUSE_NS (20 * MILLISECOND_NS)
#define CHUNK_BYTES 4096
#define CHUNKS_IN_A_PIPE 16

static int check_fifo(const char *path, const struct stat *status, struct error *error)
{
	if (S_ISLNK(status->st_mode))
		return error_set(error, "the control FIFO %s is a symbolic link", path);
	if (!S_ISFIFO(status->st_mode))
		return error_set(error, "the control FIFO %s exists, and is not a FIFO", path);
	if (file_is_foreign(status))
		return error_set(error, "the control FIFO %s belongs to user %u", path,
				 status->st_uid);
	return 0;
}

/* Checked before it is opened, since opening a device has effects; and after, for the race. */
static int open_checked(const char *path, int *fd, struct error *error)
{
	struct stat status;

	if (lstat(path, &status) == 0 && check_fifo(path, &status, error) < 0)
		return -1;

	/* As a writer too, so that it never reads as ended. */
	*fd = open(path, O_RDWR | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
	if (*fd < 0 || fstat(*fd, &status) < 0)
		return error_errno(error, "cannot open the control FIFO %s", path);
	if (check_fifo(path, &status, error) < 0)
		return -1;
	if (flock(*fd, LOCK_EX | LOCK_NB) < 0)
		return error_set(error, "another poor-perf is listening to %s", path);
	return 0;
}

int fifo_open(struct fifo *fifo, const char *path, struct error *error)
{
	bool made = mkfifo(path, FILE_PRIVATE) == 0;
	int fd = -1;

	if (!made && errno != EEXIST) {
		error_errno(error, "cannot make the control FIFO %s", path);
	} else if (open_checked(path, &fd, error) == 0) {
		*fifo = (struct fifo){ .path = path, .fd = fd, .made = made };
		return 0;
	}
	file_close(&fd);
	return error_advise(error, "choose another path with --control");
}

bool fifo_poll(struct fifo *fifo, bool readable, struct trigger *trigger, struct wakeups *wakeups)
{
	int64_t now_ns = clock_now_ns();
	char ignored[CHUNK_BYTES];
	int chunks = 0;

	if (!fifo->path)
		return false;
	while (readable && chunks < CHUNKS_IN_A_PIPE &&
	       read(fifo->fd, ignored, sizeof(ignored)) > 0)
		chunks++;
	if (chunks)
		fifo->pause_until_ns = now_ns + PAUSE_NS;
	if (now_ns < fifo->pause_until_ns)
		wakeups_at(wakeups, fifo->pause_until_ns);
	else
		wakeups_on(wakeups, fifo->fd);
	*trigger = trigger_request(now_ns);
	return chunks > 0;
}

void fifo_close(struct fifo *fifo)
{
	if (!fifo->path)
		return;
	if (fifo->made)
		unlink(fifo->path);
	file_close(&fifo->fd);
	fifo->path = NULL;
}
