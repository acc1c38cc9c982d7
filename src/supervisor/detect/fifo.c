#include "supervisor/detect/fifo.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/files.h"

/* After each read, so that a flood does not keep the loop busy. */
#define PAUSE_NS (20 * MILLISECOND_NS)
#define PIPE_BYTES 65536

/*
 * The group may also read, since only an application that does keeps the pipe, and its lines, while
 * we are down. The sticky bit has no effect on a FIFO: it tells our grant from an administrator's.
 */
#define GROUP_MODE (FILE_PRIVATE | S_IRGRP | S_IWGRP | S_ISVTX)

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

	/* Not flock(): a child shares that lock until its exec, even after we have been killed. */
	if (lockf(*fd, F_TLOCK, 0) < 0)
		return error_set(error, "another poor-perf is listening to %s", path);
	return 0;
}

static int open_to_group(int fd, const char *path, const char *name, struct error *error)
{
	const struct group *group = getgrnam(name);
	int id = group ? (int)group->gr_gid : -1;

	if (!group && (!text_to_int(text_of(name), &id) || id < 0))
		return error_usage(error, "--control-group: there is no group '%s'", name);
	if (fchown(fd, (uid_t)-1, (gid_t)id) == 0 && fchmod(fd, GROUP_MODE) == 0)
		return 0;
	error_errno(error, "cannot give the control FIFO %s to group %s", path, name);
	return error_advise(error, "run as a member of that group, or grant CAP_CHOWN");
}

/* What an earlier start with --control-group allowed must end when that option does. */
static int close_to_group(int fd, const char *path, struct error *error)
{
	struct stat status;

	if (fstat(fd, &status) == 0 &&
	    ((status.st_mode & ALLPERMS) != GROUP_MODE || fchmod(fd, FILE_PRIVATE) == 0))
		return 0;
	return error_errno(error, "cannot make the control FIFO %s private", path);
}

int fifo_open(struct fifo *fifo, const char *path, const char *group, struct error *error)
{
	bool made = mkfifo(path, FILE_PRIVATE) == 0;
	int fd = -1;

	if (!made && errno != EEXIST) {
		error_errno(error, "cannot make the control FIFO %s", path);
	} else if (open_checked(path, &fd, error) == 0) {
		*fifo = (struct fifo){ .path = path, .fd = fd, .unused = made };
		ioctl(fd, FIONREAD, &fifo->stale_bytes);
		return group ? open_to_group(fd, path, group, error) :
			       close_to_group(fd, path, error);
	}
	file_close(&fd);
	return error_advise(error, "choose another path with --control");
}

void fifo_read(struct fifo *fifo)
{
	static char bytes[PIPE_BYTES];
	ssize_t got = fifo->path ? read(fifo->fd, bytes, sizeof(bytes)) : 0;
	const struct text text = { bytes, (size_t)MAX(got, 0) };
	size_t stale = MIN(text.length, (size_t)fifo->stale_bytes);

	if (stale)
		control_lines_add_stale(&fifo->lines, (struct text){ bytes, stale },
					clock_now_ns());
	control_lines_add(&fifo->lines, text_from(text, stale), clock_now_ns());
	fifo->stale_bytes = stale == sizeof(bytes) ? fifo->stale_bytes - (int)stale : 0;
	if (got > 0)
		fifo->pause_until_ns = clock_now_ns() + PAUSE_NS;
}

void fifo_poll(struct fifo *fifo, bool readable, struct wakeups *wakeups)
{
	int64_t patient_ns = fifo->lines.since_ns + CONTROL_LINES_PATIENCE_NS;

	if (!fifo->path)
		return;
	fifo->unused = false;
	if (readable || (fifo->lines.length && clock_now_ns() >= patient_ns))
		fifo_read(fifo);
	if (clock_now_ns() < fifo->pause_until_ns)
		wakeups_at(wakeups, fifo->pause_until_ns);
	else
		wakeups_on(wakeups, fifo->fd);
	if (fifo->lines.length)
		wakeups_at(wakeups, fifo->lines.since_ns + CONTROL_LINES_PATIENCE_NS);
}

void fifo_close(struct fifo *fifo)
{
	if (!fifo->path)
		return;
	if (fifo->unused)
		unlink(fifo->path);
	file_close(&fifo->fd);
	fifo->path = NULL;
}

bool fifo_exists(const char *path)
{
	struct stat status;

	return path && lstat(path, &status) == 0 && S_ISFIFO(status.st_mode);
}
