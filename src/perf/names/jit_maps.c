#include "perf/names/jit_maps.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/files.h"
#include "sys/proc_stat.h"

#define MOST_JVMS_ASKED 4
#define STATUS_BYTES 8192

/* Times of files, and of the start of a process, are coarse. */
#define LEEWAY_NS (50 * MILLISECOND_NS)

struct owner {
	bool alive;
	int uid;
	int inner_pid; /* in its own namespace */
	bool catches_quit;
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

/* Anybody can write in /tmp, and a map stays there when its pid is used again. */
static void read_map(const struct recording_facts *facts, const struct owner *owner,
		     const char *name, struct perf_map *map)
{
	int fd = openat(owner->tmp_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct error ignored;
	struct stat status;
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
	    (!file_is_foreign(&status) ||
	     (owner->alive ? (int)status.st_uid == owner->uid : owner->start_ns != 0)) &&
	    recording_time_ns(facts, status.st_mtim) + LEEWAY_NS >= owner->start_ns &&
	    file_load(path, PERF_MAP_LIMIT_BYTES, &map->text, &ignored) == 0)
		perf_map_parse(map);
	file_close(&fd);
}

static void load(struct jit_maps *maps, int pid, const struct recorded_process *process,
		 struct perf_map *map)
{
	struct owner owner = find_owner(maps->facts, pid, process);
	bool is_same_process = owner.start_ns - LEEWAY_NS <= process->first_sample_ns;
	bool made = false;
	char name[64];

	snprintf(name, sizeof(name), "perf-%d.map", owner.inner_pid);

	/* jcmd calls with a SIGQUIT, which would end a process that is not waiting for it. */
	if (is_same_process && process->runtime == RUNTIME_JAVA && owner.catches_quit &&
	    maps->may_ask && maps->asked++ < MOST_JVMS_ASKED) {
		made = faccessat(owner.tmp_fd, name, F_OK, AT_SYMLINK_NOFOLLOW) < 0;
		runtime_ask_java(pid);
	}
	if (is_same_process)
		read_map(maps->facts, &owner, name, map);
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
