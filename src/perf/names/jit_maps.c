#include "perf/names/jit_maps.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "perf/names/hsperfdata.h"
#include "sys/clock.h"
#include "sys/files.h"
#include "sys/proc_stat.h"

#define MOST_JVMS_ASKED 4
#define STATUS_BYTES 8192

/* The most that -XX:PerfDataMemorySize can be. */
#define COUNTERS_LIMIT_BYTES ((size_t)2 << 20)

/* Times of files, and of the start of a process, are coarse. */
#define LEEWAY_NS (50 * MILLISECOND_NS)

struct owner {
	bool alive;
	int uid;
	int inner_pid; /* in its own namespace */
	bool catches_quit;
	bool stopped;
	int64_t start_ns;
	int tmp_fd; /* its own /tmp */
};

/* What follows the key on its line. */
static struct text status_value(struct text status, const char *key)
{
	while (status.length) {
		struct text line = text_cut(&status, '\n');

		if (text_skip(&line, key))
			return text_trim(line);
	}
	return TEXT("");
}

static int64_t start_ns_of(const struct recording_facts *facts, int pid)
{
	char bytes[STATUS_BYTES];
	struct text fields[PROC_STAT_FIELDS];
	int64_t ticks;

	if (!proc_stat_split(file_peek(bytes, sizeof(bytes), "/proc/%d/stat", pid), fields) ||
	    !text_to_int64(fields[PROC_STAT_START_TIME], &ticks))
		return 0;
	return clock_boot_wall_ns() + ticks * (SECOND_NS / sysconf(_SC_CLK_TCK)) -
	       facts->wall_offset_ns;
}

static void read_status(int pid, struct owner *owner)
{
	char bytes[STATUS_BYTES];
	const struct text status = file_peek(bytes, sizeof(bytes), "/proc/%d/status", pid);
	struct text uids = status_value(status, "Uid:"), pids = status_value(status, "NSpid:");
	uint64_t caught = 0;

	text_word(&uids);
	text_to_int(text_word(&uids), &owner->uid);
	while (pids.length)
		text_to_int(text_word(&pids), &owner->inner_pid);
	text_to_hex(status_value(status, "SigCgt:"), &caught);
	owner->catches_quit = caught >> (SIGQUIT - 1) & 1;
	owner->stopped = text_contains(status_value(status, "State:"), "stop");
}

static struct owner find_owner(const struct recording_facts *facts, int pid,
			       const struct recorded_process *process)
{
	struct owner owner = { .inner_pid = pid, .start_ns = process->start_ns, .tmp_fd = -1 };
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/root/tmp", pid);
	if (facts->same_boot)
		owner.tmp_fd = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	owner.alive = owner.tmp_fd >= 0;
	if (owner.alive) {
		owner.start_ns = start_ns_of(facts, pid);
		read_status(pid, &owner);
	} else {
		owner.tmp_fd = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
	}
	return owner;
}

/* Anybody can write in /tmp, and a file stays there when its pid is used again. */
static bool is_owners(const struct recording_facts *facts, const struct owner *owner,
		      const struct stat *status)
{
	return (!file_is_foreign(status) ||
		(owner->alive ? (int)status->st_uid == owner->uid : owner->start_ns != 0)) &&
	       recording_time_ns(facts, status->st_mtim) + LEEWAY_NS >= owner->start_ns;
}

static bool read_owners(const struct recording_facts *facts, const struct owner *owner,
			int directory_fd, const char *name, size_t limit_bytes,
			struct buffer *contents)
{
	int fd = openat(directory_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct error ignored;
	struct stat status;
	char path[64];
	bool whole;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	whole = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
		is_owners(facts, owner, &status) &&
		file_load(path, limit_bytes, contents, &ignored) == 0;
	file_close(&fd);
	return whole;
}

/* A JVM makes it when it is first attached to. */
static bool has_attach_socket(const struct recording_facts *facts, const struct owner *owner)
{
	struct stat status;
	char name[64];

	snprintf(name, sizeof(name), ".java_pid%d", owner->inner_pid);
	return fstatat(owner->tmp_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISSOCK(status.st_mode) && is_owners(facts, owner, &status);
}

static int is_counters_directory(const struct dirent *entry)
{
	return text_starts_with(text_of(entry->d_name), "hsperfdata_");
}

/* The directory is named after its user, whose name in a container we do not know. */
static bool counters_allow_attach(const struct recording_facts *facts, const struct owner *owner)
{
	struct dirent **entries = NULL;
	bool allowed = false;
	char path[64], name[16];
	int count;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", owner->tmp_fd);
	snprintf(name, sizeof(name), "%d", owner->inner_pid);
	count = scandir(path, &entries, is_counters_directory, NULL);
	for (int i = 0; i < count; i++) {
		int fd = openat(owner->tmp_fd, entries[i]->d_name,
				O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		struct buffer counters = { 0 };

		allowed |= read_owners(facts, owner, fd, name, COUNTERS_LIMIT_BYTES, &counters) &&
			   hsperfdata_allows_attach(buffer_text(&counters));
		buffer_free(&counters);
		file_close(&fd);
		free(entries[i]);
	}
	free(entries);
	return allowed;
}

/*
 * jcmd calls with a SIGQUIT. That ends a JVM that does not catch it, and one that cannot be
 * attached to, or that gets the signal after jcmd has given up, prints all its threads instead.
 */
static bool will_answer(const struct recording_facts *facts, const struct owner *owner)
{
	return owner->catches_quit && !owner->stopped &&
	       (has_attach_socket(facts, owner) || counters_allow_attach(facts, owner));
}

static bool should_ask(const struct jit_maps *maps, int pid, const struct owner *owner)
{
	return maps->may_ask && maps->asked < MOST_JVMS_ASKED &&
	       (!maps->wanted || wanted_code_is_generated(maps->wanted, maps->aliases, pid)) &&
	       will_answer(maps->facts, owner);
}

static void remove_ours(int directory_fd, const char *name)
{
	struct stat status;

	if (fstatat(directory_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	    status.st_uid == geteuid())
		unlinkat(directory_fd, name, 0);
}

/*
 * jcmd makes a file in the JVM's directory, or else in its /tmp. It leaves that if we end it, and
 * some versions do if the JVM exits first.
 */
static void ask(int pid, const struct owner *owner)
{
	char path[64], name[64];
	int directory_fd;

	snprintf(path, sizeof(path), "/proc/%d/cwd", pid);
	snprintf(name, sizeof(name), ".attach_pid%d", owner->inner_pid);
	directory_fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	runtime_ask_java(pid);
	remove_ours(directory_fd, name);
	remove_ours(owner->tmp_fd, name);
	file_close(&directory_fd);
}

static void load(struct jit_maps *maps, int pid, const struct recorded_process *process,
		 struct perf_map *map)
{
	struct owner owner = find_owner(maps->facts, pid, process);
	bool is_same_process = owner.start_ns - LEEWAY_NS <= process->first_sample_ns;
	bool made = false;
	char name[64];

	snprintf(name, sizeof(name), "perf-%d.map", owner.inner_pid);
	if (is_same_process && process->runtime == RUNTIME_JAVA && should_ask(maps, pid, &owner)) {
		made = faccessat(owner.tmp_fd, name, F_OK, AT_SYMLINK_NOFOLLOW) < 0;
		maps->asked++;
		ask(pid, &owner);
	}
	if (is_same_process &&
	    read_owners(maps->facts, &owner, owner.tmp_fd, name, PERF_MAP_LIMIT_BYTES, &map->text))
		perf_map_parse(map);
	if (made)
		unlinkat(owner.tmp_fd, name, 0);
	file_close(&owner.tmp_fd);
}

const struct perf_map *jit_maps_of(struct jit_maps *maps, int pid)
{
	size_t known = maps->by_pid.count;
	const struct recorded_process *process;
	struct perf_map *map;

	maps->by_pid.value_size = sizeof(*map);
	map = hashmap_entry(&maps->by_pid, HASHMAP_KEY(pid));
	if (maps->by_pid.count > known && maps->facts->same_host &&
	    (process = recording_process(maps->facts, pid)))
		load(maps, pid, process, map);
	return map;
}

void jit_maps_free(struct jit_maps *maps)
{
	for (size_t i = 0; i < maps->by_pid.count; i++)
		perf_map_free(hashmap_value(&maps->by_pid, i));
	hashmap_free(&maps->by_pid);
}
