#include "perf/names/held_files.h"

#include <fcntl.h>
#include <stdio.h>

static void hold(struct held_files *held, int pid, const char *link)
{
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, link);
	fd = held->count < HELD_FILES_MAX ? open(path, O_PATH | O_CLOEXEC) : -1;
	if (fd >= 0)
		held->fds[held->count++] = fd;
}

/* Nothing here asks the file system, which may be waiting for the starved CPU. */
void held_files_add(struct held_files *held, int pid)
{
	hold(held, pid, "exe");
	hold(held, pid, "root");
}

void held_files_release(struct held_files *held, int (*closer)(int fd))
{
	while (held->count)
		closer(held->fds[--held->count]);
}
