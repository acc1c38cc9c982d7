#include "sys/idle_group.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <unistd.h>

#include "sys/files.h"
#include "sys/memory.h"

#define VERSION_2 "/sys/fs/cgroup"
#define VERSION_1 VERSION_2 "/cpu"
#define NAME "/" PACKAGE_NAME ".idle"

/* Of the cgroup; NULL if autogroups are used. */
static const char *directory;

static bool write_number(const char *parent, const char *name, int number)
{
	char path[64];
	bool written;
	int fd;

	snprintf(path, sizeof(path), "%s/%s", parent, name);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	written = fd >= 0 && dprintf(fd, "%d", number) > 0;
	file_close(&fd);
	return written;
}

/* cpu.idle came with Linux 5.15. */
static bool set_weight(bool idle)
{
	return write_number(directory, "cpu.idle", idle) ||
	       write_number(directory, "cpu.weight", idle ? 1 : 100) ||
	       write_number(directory, "cpu.shares", idle ? 2 : 1024);
}

/* Without a limit, these files start with "max" or "-1". */
static bool is_limited(const char *root, struct text cgroup)
{
	static const char *const files[] = { "cpu.cfs_quota_us", "cpu.max", "memory.max",
					     "memory.high" };

	for (; cgroup.length > 1; cgroup.length -= text_basename(cgroup).length + 1) {
		for (size_t i = 0; i < COUNT_OF(files); i++) {
			char first[2] = "";

			file_peek(first, sizeof(first), "%s%.*s/%s", root, TEXT_ARGS(cgroup),
				  files[i]);
			if (*first >= '0' && *first <= '9')
				return true;
		}
	}
	return false;
}

bool idle_group_open(const char *cgroup)
{
	bool is_version_2 = access(VERSION_2 "/cgroup.controllers", F_OK) == 0;

	if (*cgroup != '/' || is_limited(is_version_2 ? VERSION_2 : VERSION_1, text_of(cgroup)))
		return false;
	directory = is_version_2 ? VERSION_2 NAME : VERSION_1 NAME;
	mkdir(directory, 0755);

	/* Enabling the controller could take real-time scheduling from other programs. */
	if (!set_weight(true))
		idle_group_close();
	return directory;
}

void idle_group_set(pid_t pid, bool yields)
{
	char process[32];
	cpu_set_t cpus;

	if (!directory) {
		snprintf(process, sizeof(process), "/proc/%d", (int)pid);
		if (getsid(pid) == pid)
			write_number(process, "autogroup", yields ? 19 : 0);
		return;
	}

	/* Another poor-perf may have removed it. Before 6.2, a move can reset the affinity. */
	mkdir(directory, 0755);
	if (set_weight(yields) && yields && sched_getaffinity(pid, sizeof(cpus), &cpus) == 0 &&
	    write_number(directory, "cgroup.procs", pid))
		sched_setaffinity(pid, sizeof(cpus), &cpus);
}

void idle_group_close(void)
{
	if (directory)
		rmdir(directory);
	directory = NULL;
}
