#include "supervisor/detect/watched_threads.h"

#include <glob.h>
#include <sys/param.h>

#include "supervisor/detect/task_stat.h"
#include "sys/clock.h"
#include "sys/files.h"
#include "sys/priority.h"
#include "trace/task_tree.h"

#define CGROUP_FILE_BYTES 4096
#define FIRST_LOAD_INTERVAL_NS (80 * MILLISECOND_NS)
#define LOAD_INTERVAL_NS (500 * MILLISECOND_NS)

struct known_thread {
	int64_t checked_ns;
	bool watched;
	bool has_run; /* the trace has shown that, last on this CPU */
	int cpu;

	bool polls;
	bool rests;	 /* it hardly runs, or has only just started */
	int loads;	 /* how often they were read, up to 2 */
	int64_t busy_ns; /* in all, until loaded_ns */
	int64_t loaded_ns;
};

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
	known->checked_ns = now_ns;
	known->watched = length && task_is_among(tid, name, threads->patterns);
	if (length && threads->accepts)
		known->watched = threads->accepts(threads->context, tid, known->watched);
	if (known->watched)
		note_cgroup(threads, tid);
	return known->watched;
}

void watched_threads_notice(struct watched_threads *threads, int tid, bool seems_watched, int cpu,
			    int64_t now_ns)
{
	struct known_thread *known = hashmap_entry(&threads->known, HASHMAP_KEY(tid));

	known->has_run = true;
	known->cpu = cpu;
	if (!known->watched && seems_watched)
		known->checked_ns = 0;
	watched_threads_has(threads, tid, now_ns);
}

size_t watched_threads_search(struct watched_threads *threads)
{
	size_t count = 0;
	glob_t found;
	int tid;

	watched_threads_free(threads);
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

int watched_threads_check_ids(const char *const *patterns, struct error *error)
{
	int tid;

	for (; *patterns; patterns++)
		if (text_to_int(text_of(*patterns), &tid) &&
		    (tid <= 0 || sched_getscheduler(tid) < 0))
			return error_set(
				error,
				"--thread: there is no thread %d; ps -eL lists them, and a name "
				"would outlast a restart",
				tid);
	return 0;
}

/* schedstat can be read without waiting too. A poller always runs, or waits for its CPU. */
static void note_load(struct known_thread *known, int tid, int64_t now_ns)
{
	char words[128];
	struct text rest = file_peek(words, sizeof(words), "/proc/%d/schedstat", tid);
	int64_t length_ns = now_ns - known->loaded_ns, ran_ns = 0, waited_ns = 0, busy_ns;

	if (length_ns < (known->loads > 1 ? LOAD_INTERVAL_NS : FIRST_LOAD_INTERVAL_NS))
		return;
	text_to_int64(text_word(&rest), &ran_ns);
	text_to_int64(text_word(&rest), &waited_ns);
	busy_ns = ran_ns + waited_ns - known->busy_ns;
	known->polls = known->loads && busy_ns > length_ns / 4 * 3;
	known->rests = known->loads ? ran_ns && busy_ns < length_ns / 1000 : known->has_run;
	known->busy_ns += busy_ns;
	known->loaded_ns = now_ns;
	known->loads = MIN(known->loads + 1, 2);
}

static void add_place(struct known_thread *known, int tid, const cpu_set_t *all,
		      struct thread_places *places)
{
	cpu_set_t cpus, others;

	if (sched_getaffinity(tid, sizeof(cpus), &cpus) < 0)
		return;
	note_load(known, tid, clock_now_ns());
	others = cpus_without(all, &cpus);
	if (CPU_COUNT(&others) && !known->rests)
		CPU_OR(&places->pinned, &places->pinned, &cpus);
	if (known->has_run && cpus_has(&cpus, known->cpu))
		cpus = cpus_only(known->cpu);
	else if (!CPU_COUNT(&others))
		return;
	if (known->polls)
		CPU_OR(&places->polled, &places->polled, &cpus);
	if (known->polls || priority_is_realtime(tid))
		CPU_OR(&places->reserved, &places->reserved, &cpus);
}

struct thread_places watched_threads_places(struct watched_threads *threads, const cpu_set_t *all)
{
	struct thread_places places = {
		.has_loads = threads->first_load_ns &&
			     clock_now_ns() >= threads->first_load_ns + FIRST_LOAD_INTERVAL_NS
	};
	int tid;

	for (size_t id = 0; id < threads->known.count; id++) {
		struct known_thread *known = hashmap_value(&threads->known, id);

		memcpy(&tid, hashmap_key(&threads->known, id).bytes, sizeof(tid));
		if (known->watched && watched_threads_has(threads, tid, clock_now_ns()))
			add_place(known, tid, all, &places);
	}
	threads->first_load_ns = threads->first_load_ns ?: clock_now_ns();
	return places;
}

void watched_threads_free(struct watched_threads *threads)
{
	hashmap_free(&threads->known);
	hashmap_free(&threads->cgroups);
}
