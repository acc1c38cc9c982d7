#include "supervisor/detect/thread_list.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/memory.h"
#include "sys/priority.h"
#include "sys/text.h"

#define REALTIME_LIMIT_NS (200 * MILLISECOND_NS)

/* In that time the caller reads the files of some 3,000. */
#define NORMAL_LIMIT_NS (40 * MILLISECOND_NS)
#define MOST_NORMAL 8192

/* A task directory has two links, and one for each thread. */
#define LINKS_WITH_ONE_THREAD 3

bool thread_list_open(struct thread_list *list, const cpu_set_t *cpus)
{
	*list = (struct thread_list){ cpus, clock_now_ns() + REALTIME_LIMIT_NS,
				      .processes = opendir("/proc"), .self = getpid() };
	list->listed = !list->processes;
	return list->processes;
}

static bool has_time(struct thread_list *list)
{
	if (clock_now_ns() < list->deadline_ns)
		return true;
	list->partial = true;
	return false;
}

/* The next entry that is a number; 0 at the end, or when the time is up. */
static int next_id(struct thread_list *list, DIR *directory)
{
	const struct dirent *entry;
	int id;

	while (has_time(list) && (entry = readdir(directory)))
		if (text_to_int(text_of(entry->d_name), &id))
			return id;
	return 0;
}

/*
 * /proc lists by pid. In case the time runs out, begin at ours and wrap around: the kernel's own
 * real-time threads have the lowest pids, and are far more often victims than hogs.
 */
static int next_process(struct thread_list *list)
{
	int pid;

	while (!list->wrapped) {
		pid = next_id(list, list->processes);
		if (pid >= list->self)
			return pid;
		list->wrapped = !pid;
		if (list->wrapped)
			rewinddir(list->processes);
	}
	pid = next_id(list, list->processes);
	return pid < list->self ? pid : 0;
}

static DIR *open_threads(int pid)
{
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	if (stat(path, &status) < 0 || status.st_nlink <= LINKS_WITH_ONE_THREAD)
		return NULL;
	return opendir(path);
}

static int next_thread(struct thread_list *list)
{
	int tid;

	while (list->threads && (tid = next_id(list, list->threads)))
		if (tid != list->pid)
			return tid;
	if (list->threads)
		closedir(list->threads);
	list->pid = next_process(list);
	list->threads = list->pid ? open_threads(list->pid) : NULL;
	return list->pid;
}

static bool may_run_on(int tid, const cpu_set_t *cpus)
{
	cpu_set_t allowed;

	if (sched_getaffinity(tid, sizeof(allowed), &allowed) < 0)
		return true;
	CPU_AND(&allowed, &allowed, cpus);
	return CPU_COUNT(&allowed);
}

/* Puts the normal threads that it passes aside. */
static bool next_realtime(struct thread_list *list, struct thread_id *id)
{
	while ((id->tid = next_thread(list))) {
		id->pid = list->pid;
		if (priority_is_realtime(id->tid)) {
			if (may_run_on(id->tid, list->cpus))
				return true;
		} else if (list->normal_count == MOST_NORMAL) {
			list->partial = true;
		} else {
			*MEMORY_PUSH(list->normal, list->normal_count, list->normal_capacity) = *id;
		}
	}
	list->listed = true;
	list->deadline_ns = clock_now_ns() + NORMAL_LIMIT_NS;
	return false;
}

bool thread_list_next(struct thread_list *list, struct thread_id *id)
{
	if (!list->listed && next_realtime(list, id))
		return true;
	while (list->normal_taken < list->normal_count && has_time(list)) {
		*id = list->normal[list->normal_taken++];
		if (may_run_on(id->tid, list->cpus))
			return true;
	}
	return false;
}

void thread_list_close(struct thread_list *list)
{
	if (list->processes)
		closedir(list->processes);
	if (list->threads)
		closedir(list->threads);
	free(list->normal);
}
