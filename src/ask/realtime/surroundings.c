#include "ask/realtime/surroundings.h"

#include <elf.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sys/cgroup.h"
#include "sys/clock.h"
#include "sys/files.h"
#include "sys/priority.h"
#include "sys/processes.h"
#include "trace/task_tree.h"

#define MOST_DESCRIPTORS 4096

/* The start of struct sched_attr, whose header clashes with the C library's. */
struct deadline_attributes {
	uint32_t size, policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t runtime_ns, deadline_ns, period_ns;
};

static const void *find(const struct hashmap *map, struct text key)
{
	uint32_t id = hashmap_find(map, key);

	return id == HASHMAP_ABSENT ? NULL : hashmap_value(map, id);
}

const struct seen_thread *surroundings_thread(const struct surroundings *surroundings, int tid)
{
	return find(&surroundings->threads, HASHMAP_KEY(tid));
}

const struct seen_process *surroundings_process(const struct surroundings *surroundings, int pid)
{
	return find(&surroundings->processes, HASHMAP_KEY(pid));
}

enum descriptor_kind surroundings_descriptor(const struct surroundings *surroundings, int pid,
					     int fd)
{
	const int key[] = { pid, fd };
	const enum descriptor_kind *kind = find(&surroundings->descriptors, HASHMAP_KEY(key));

	return kind ? *kind : DESCRIPTOR_UNKNOWN;
}

/* The entries of that directory of a process, or with 0 of every one. The caller frees the set. */
static struct hashmap numbers_in(const char *directory, int pid)
{
	struct hashmap numbers = { 0 };
	char *pattern = pid ? memory_format("/proc/%d/%s/*", pid, directory) :
			      memory_format("/proc/[0-9]*/%s/*", directory);
	glob_t found;
	int number;

	if (glob(pattern, GLOB_NOSORT, NULL, &found) == 0) {
		for (size_t i = 0; i < found.gl_pathc; i++)
			if (text_to_int(text_basename(text_of(found.gl_pathv[i])), &number))
				hashmap_add(&numbers, HASHMAP_KEY(number));
		globfree(&found);
	}
	free(pattern);
	return numbers;
}

static int number_at(const struct hashmap *numbers, size_t id)
{
	int number;

	memcpy(&number, hashmap_key(numbers, id).bytes, sizeof(number));
	return number;
}

/* What follows a key in a file of "key: value" lines. */
static struct text value_of(struct text lines, const char *key)
{
	while (lines.length) {
		struct text line = text_cut(&lines, '\n');

		if (text_skip(&line, key))
			return text_trim(line);
	}
	return TEXT("");
}

static int64_t status_number(struct text status, const char *key)
{
	struct text value = value_of(status, key);
	int64_t number;

	return text_to_int64(text_word(&value), &number) ? number : 0;
}

static double budget_of(const struct seen_thread *thread)
{
	const bool is_realtime = policy_is_realtime(thread->task.policy);
	const struct normal_share share = priority_normal_share(MAX(cpus_last(&thread->cpus), 0));
	char room[4096];
	struct text lines = file_peek(room, sizeof(room), "/proc/%d/cgroup", thread->task.tid);
	struct cpu_limit limit;

	while (lines.length) {
		struct text path = text_cut(&lines, '\n'), controllers;

		text_cut(&path, ':');
		controllers = text_cut(&path, ':');
		if ((!controllers.length || text_is(text_cut(&controllers, ','), "cpu")) &&
		    cgroup_nearest_limit(path, "", is_realtime, &limit) && limit.period_us > 0)
			return (double)limit.quota_us / (double)limit.period_us;
	}
	return is_realtime && share.runtime_ns ?
		       1 - (double)share.runtime_ns / (double)share.period_ns :
		       0;
}

/* Reading a thread's stat file could wait for its process, so its scheduling is asked for. */
static bool read_thread(int tid, struct seen_thread *thread)
{
	static const enum policy policies[] = { POLICY_OTHER,	POLICY_FIFO,	POLICY_RR,
						POLICY_BATCH,	POLICY_UNKNOWN, POLICY_IDLE,
						POLICY_DEADLINE };
	struct deadline_attributes attributes = { 0 };
	char room[4096];
	struct text status = file_peek(room, sizeof(room), "/proc/%d/status", tid);

	*thread =
		(struct seen_thread){ .task = { (int)status_number(status, "Tgid:"), .tid = tid } };
	if (!status.length ||
	    syscall(SYS_sched_getattr, tid, &attributes, sizeof(attributes), 0) < 0 ||
	    sched_getaffinity(tid, sizeof(thread->cpus), &thread->cpus) < 0)
		return false;
	text_copy(value_of(status, "Name:"), thread->task.thread, sizeof(thread->task.thread));
	thread->task.policy = attributes.policy < COUNT_OF(policies) ? policies[attributes.policy] :
								       POLICY_UNKNOWN;
	thread->task.priority = (int)attributes.priority;
	if (thread->task.policy == POLICY_DEADLINE)
		thread->runtime_ns = (int64_t)attributes.runtime_ns;
	return true;
}

/* A thread may give its policy up before it ends. */
static void keep_thread(struct surroundings *surroundings, const struct seen_thread *thread)
{
	struct seen_thread *kept;

	surroundings->threads.value_size = sizeof(*kept);
	kept = hashmap_entry(&surroundings->threads, HASHMAP_KEY(thread->task.tid));
	if (policy_is_realtime(thread->task.policy) || !policy_is_realtime(kept->task.policy))
		*kept = *thread;
}

void surroundings_look_up(struct surroundings *surroundings, int tid)
{
	struct seen_thread thread;

	if (!surroundings_thread(surroundings, tid) && read_thread(tid, &thread))
		keep_thread(surroundings, &thread);
}

static enum descriptor_kind read_descriptor(int pid, int fd)
{
	char path[64], target[32] = "", room[256];
	struct text flags =
		value_of(file_peek(room, sizeof(room), "/proc/%d/fdinfo/%d", pid, fd), "flags:");
	struct stat status;

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, fd);
	if (!flags.length || readlink(path, target, sizeof(target) - 1) < 0 ||
	    stat(path, &status) < 0)
		return DESCRIPTOR_UNKNOWN;
	if (text_starts_with(text_of(target), "anon_inode:"))
		return DESCRIPTOR_OTHER;
	if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode))
		return DESCRIPTOR_FILE;
	if (strtoul(flags.bytes, NULL, 8) & O_NONBLOCK)
		return DESCRIPTOR_OTHER;
	if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
		return S_ISFIFO(status.st_mode) ? DESCRIPTOR_PIPE : DESCRIPTOR_SOCKET;
	return strstr(target, "/dev/pts/") || strstr(target, "/dev/tty") ||
			       strstr(target, "/dev/console") ?
		       DESCRIPTOR_TERMINAL :
		       DESCRIPTOR_OTHER;
}

static void read_process(struct surroundings *surroundings, int pid)
{
	struct seen_process *process = hashmap_entry(&surroundings->processes, HASHMAP_KEY(pid));
	struct hashmap fds = numbers_in("fd", pid);
	char room[4096];
	struct text text = file_peek(room, sizeof(room), "/proc/%d/status", pid);

	if (status_number(text, "VmRSS:"))
		process->looked_ns = clock_now_ns();
	process->was_locked |= status_number(text, "VmLck:") > status_number(text, "VmRSS:") / 2;
	text = file_peek(room, EI_NIDENT, "/proc/%d/exe", pid);
	if (text.length > EI_CLASS)
		process->is_foreign =
			text.bytes[EI_CLASS] != (sizeof(long) == 8 ? ELFCLASS64 : ELFCLASS32);
	surroundings->descriptors.value_size = sizeof(enum descriptor_kind);
	for (size_t id = 0; id < MIN(fds.count, MOST_DESCRIPTORS); id++) {
		const int key[] = { pid, number_at(&fds, id) };
		const enum descriptor_kind kind = read_descriptor(pid, key[1]);

		if (kind)
			*(enum descriptor_kind *)hashmap_entry(&surroundings->descriptors,
							       HASHMAP_KEY(key)) = kind;
	}
	hashmap_free(&fds);
}

static void look_at_process(struct surroundings *surroundings, int pid, bool is_first)
{
	struct hashmap tids = numbers_in("task", pid);
	struct seen_thread thread;
	bool is_wanted = false;

	for (size_t id = 0; id < tids.count; id++) {
		if (!read_thread(number_at(&tids, id), &thread))
			continue;
		if (policy_is_realtime(thread.task.policy) ||
		    (is_first && thread.task.tid == pid) ||
		    task_is_among(thread.task.tid, thread.task.thread, surroundings->names)) {
			thread.budget = budget_of(&thread);
			is_wanted = true;
		}
		keep_thread(surroundings, &thread);
	}
	if (is_wanted)
		read_process(surroundings, pid);
	hashmap_free(&tids);
}

/* A program may hold the limit only while its loop runs, so the lowest that was seen counts. */
static void look_at_idle_states(struct surroundings *surroundings)
{
	struct idle_state state, deepest = { 0 };
	char room[8];
	struct text limit = file_peek(room, sizeof(room), "/dev/cpu_dma_latency");
	int32_t limit_us = INT32_MAX;

	if (limit.length == sizeof(limit_us))
		memcpy(&limit_us, limit.bytes, sizeof(limit_us));
	for (int number = 0; idle_state_read(number, &state); number++)
		if (state.exit_us <= limit_us && !state.is_disabled)
			deepest = state;
	if (!surroundings->has_looked || deepest.exit_us < surroundings->deepest_idle.exit_us)
		surroundings->deepest_idle = deepest;
	surroundings->has_looked = true;
}

void surroundings_add_process(struct surroundings *surroundings, int pid)
{
	surroundings->processes.value_size = sizeof(struct seen_process);
	hashmap_add(&surroundings->processes, HASHMAP_KEY(pid));
}

void surroundings_look(struct surroundings *surroundings)
{
	struct processes now = { 0 };

	processes_read(&now);
	for (const struct process *process = now.all; process < now.all + now.count; process++) {
		if (surroundings_process(surroundings, process->parent_pid))
			surroundings_add_process(surroundings, process->pid);
		if (surroundings_process(surroundings, process->pid))
			look_at_process(surroundings, process->pid,
					process->pid == number_at(&surroundings->processes, 0));
	}
	processes_free(&now);
	look_at_idle_states(surroundings);
}

void surroundings_look_at_machine(struct surroundings *surroundings)
{
	struct hashmap tids = numbers_in("task", 0);

	for (size_t id = 0; id < tids.count; id++)
		if (priority_is_realtime(number_at(&tids, id)))
			surroundings_look_up(surroundings, number_at(&tids, id));
	hashmap_free(&tids);
}

void surroundings_find_processes(const char *const *names, struct buffer *pids)
{
	struct hashmap tids = numbers_in("task", 0), found = { 0 };
	struct seen_thread thread;

	for (size_t id = 0; id < tids.count; id++) {
		const size_t known = found.count;

		if (read_thread(number_at(&tids, id), &thread) && thread.task.pid != getpid() &&
		    task_is_among(thread.task.tid, thread.task.thread, names) &&
		    hashmap_add(&found, HASHMAP_KEY(thread.task.pid)) == known)
			buffer_printf(pids, "%s%d", known ? "," : "", thread.task.pid);
	}
	hashmap_free(&found);
	hashmap_free(&tids);
}

void surroundings_free(struct surroundings *surroundings)
{
	hashmap_free(&surroundings->processes);
	hashmap_free(&surroundings->threads);
	hashmap_free(&surroundings->descriptors);
}
