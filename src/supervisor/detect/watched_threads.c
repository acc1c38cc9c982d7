#include "supervisor/detect/watched_threads.h"

#include <glob.h>

#include "supervisor/detect/task_stat.h"
#include "sys/clock.h"
#include "sys/files.h"
#include "trace/task_tree.h"

#define CGROUP_FILE_BYTES 4096

struct known_thread {
	int64_t checked_ns;
	bool watched;
};

bool watched_threads_match(const struct watched_threads *threads, int tid, const char *name)
{
	int number;

	for (const char *const *pattern = threads->patterns; *pattern; pattern++)
		if (text_to_int(text_of(*pattern), &number) ? number == tid :
							      task_name_matches(name, *pattern))
			return true;
	return false;
}

static void note_cgroup(struct watched_threads *threads, int tid)
{
	char lines[CGROUP_FILE_BYTES], cgroup[CGROUP_BYTES] = "";

	task_stat_parse_cgroup(file_peek(lines, sizeof(lines), "/proc/%d/cgroup", tid), cgroup);
	if (*cgroup)
		memcpy(hashmap_entry(&threads->cgroups, HASHMAP_KEY(tid)), cgroup, sizeof(cgroup));
}

const char *watched_threads_cgroup(const struct watched_threads *threads, int tid)
{
	uint32_t id = hashmap_find(&threads->cgroups, HASHMAP_KEY(tid));

	return id == HASHMAP_ABSENT ? "" : hashmap_value(&threads->cgroups, id);
}

/* Unlike stat, comm can be read without waiting for the thread's process. */
bool watched_threads_has(struct watched_threads *threads, int tid, int64_t now_ns)
{
	struct known_thread *known = hashmap_entry(&threads->known, HASHMAP_KEY(tid));
	char name[64];
	size_t length;

	if (known->checked_ns && now_ns - known->checked_ns < SECOND_NS)
		return known->watched;
	length = file_peek(name, sizeof(name), "/proc/%d/comm", tid).length;
	name[length ? length - 1 : 0] = '\0';
	*known = (struct known_thread){ now_ns,
					length && watched_threads_match(threads, tid, name) };
	if (known->watched)
		note_cgroup(threads, tid);
	return known->watched;
}

void watched_threads_notice(struct watched_threads *threads, int tid, const char *name,
			    int64_t now_ns)
{
	struct known_thread *known = hashmap_entry(&threads->known, HASHMAP_KEY(tid));

	if (!known->watched && watched_threads_match(threads, tid, name))
		known->checked_ns = 0;
	watched_threads_has(threads, tid, now_ns);
}

size_t watched_threads_search(struct watched_threads *threads)
{
	size_t count = 0;
	glob_t found;
	int tid;

	hashmap_free(&threads->known);
	hashmap_free(&threads->cgroups);
	threads->known = HASHMAP_OF(struct known_thread);
	threads->cgroups = HASHMAP_OF(char[CGROUP_BYTES]);
	if (glob("/proc/[0-9]*/task/*", GLOB_NOSORT, NULL, &found) != 0)
		return 0;
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (text_to_int(text_basename(text_of(found.gl_pathv[i])), &tid))
			count += watched_threads_has(threads, tid, clock_now_ns());
	globfree(&found);
	return count;
}

cpu_set_t watched_threads_cpus(struct watched_threads *threads, const cpu_set_t *all)
{
	cpu_set_t cpus = { 0 }, allowed, others;
	int tid;

	for (size_t id = 0; id < threads->known.count; id++) {
		if (!((struct known_thread *)hashmap_value(&threads->known, id))->watched)
			continue;
		memcpy(&tid, hashmap_key(&threads->known, id).bytes, sizeof(tid));
		if (!watched_threads_has(threads, tid, clock_now_ns()) ||
		    sched_getaffinity(tid, sizeof(allowed), &allowed) < 0)
			continue;
		others = cpus_without(all, &allowed);
		if (CPU_COUNT(&others))
			CPU_OR(&cpus, &cpus, &allowed);
	}
	return cpus;
}
