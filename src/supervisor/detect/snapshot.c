#include "supervisor/detect/snapshot.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "supervisor/detect/task_stat.h"
#include "supervisor/detect/thread_list.h"
#include "sys/clock.h"
#include "sys/proc_reader.h"

struct search {
	struct snapshot *snapshots;
	size_t count;
	int self;
	int worker;
	int64_t start_ns;
	struct search_cost *cost;
	struct thread_list threads;
	struct thread_id id; /* being read */
};

/* One file of each of some suspects. */
struct suspect_search {
	const char *file;
	struct suspect *suspects;
	size_t count;
	size_t asked;
};

/* One thread's stat file. */
struct lookup {
	int pid, tid;
	bool asked, found;
	struct task_stat task;
};

static bool name_file(char path[PROC_PATH_BYTES], int pid, int tid, const char *file)
{
	return snprintf(path, PROC_PATH_BYTES, "/proc/%d/task/%d/%s", pid, tid, file) > 0;
}

static bool next_suspect(void *state, char path[PROC_PATH_BYTES])
{
	struct suspect_search *search = state;
	const struct suspect *suspect = &search->suspects[search->asked];

	return search->asked < search->count && ++search->asked &&
	       name_file(path, suspect->pid, suspect->tid, search->file);
}

static void visit_cgroup(void *state, struct text lines)
{
	struct suspect_search *search = state;

	task_stat_parse_cgroup(lines, search->suspects[search->asked - 1].cgroup);
}

static void find_cgroups(struct suspect *suspects, size_t count)
{
	struct suspect_search search = { "cgroup", suspects, count, 0 };

	if (count)
		proc_read(&(struct proc_visitor){ next_suspect, visit_cgroup, &search });
}

static bool next_lookup(void *state, char path[PROC_PATH_BYTES])
{
	struct lookup *lookup = state;
	bool first = !lookup->asked;

	lookup->asked = true;
	return first && name_file(path, lookup->pid, lookup->tid, "stat");
}

static void visit_lookup(void *state, struct text line)
{
	struct lookup *lookup = state;

	lookup->found = task_stat_parse(line, &lookup->task);
}

/* False if the file blocked. */
static bool look_up(struct lookup *lookup)
{
	return proc_read(&(struct proc_visitor){ next_lookup, visit_lookup, lookup });
}

static void describe(struct suspect *suspect, const struct task_stat *task)
{
	suspect->policy = task->policy;
	suspect->priority = task->priority;
	suspect->nice = task->nice;
	text_copy(text_of(task->name), suspect->thread, sizeof(suspect->thread));
}

/* When the list is full, a real-time task pushes the last one off it. */
static struct suspect *make_room(struct snapshot *snapshot, enum policy policy)
{
	if (!policy_is_realtime(policy))
		return snapshot->count < SNAPSHOT_SUSPECTS ?
			       &snapshot->suspects[snapshot->count++] :
			       NULL;
	snapshot->count += snapshot->count < SNAPSHOT_SUSPECTS;
	memmove(&snapshot->suspects[1], &snapshot->suspects[0],
		(snapshot->count - 1) * sizeof(snapshot->suspects[0]));
	return &snapshot->suspects[0];
}

struct snapshot *snapshot_of(struct snapshot *snapshots, size_t count, int cpu)
{
	for (size_t i = 0; i < count; i++)
		if (snapshots[i].cpu == cpu)
			return &snapshots[i];
	return NULL;
}

static void add_runnable(const struct search *search, const struct task_stat *task)
{
	struct snapshot *snapshot = snapshot_of(search->snapshots, search->count, task->cpu);
	const struct thread_id *id = &search->id;
	int parent = task->parent;
	struct suspect *suspect;

	if (!snapshot)
		return;
	if (id->pid == search->self) {
		snapshot->heartbeat_waiting |=
			text_starts_with(text_of(task->name), HEARTBEAT_NAME);
		return;
	}
	if (parent == search->self || (search->worker && parent == search->worker)) {
		snapshot->ours_running = true;
		return;
	}
	snapshot->runnable++;
	suspect = make_room(snapshot, task->policy);
	if (!suspect)
		return;
	*suspect = (struct suspect){ .pid = id->pid, .tid = id->tid };
	describe(suspect, task);
}

static void visit_task(void *search, struct text line)
{
	struct task_stat task;

	if (task_stat_parse(line, &task) && task.state == 'R')
		add_runnable(search, &task);
}

static bool next_task(void *state, char path[PROC_PATH_BYTES])
{
	struct search *search = state;
	int64_t now_ns;

	if (thread_list_next(&search->threads, &search->id))
		return name_file(path, search->id.pid, search->id.tid, "stat");
	now_ns = clock_now_ns();
	*search->cost = (struct search_cost){ sched_getcpu(), now_ns,
					      MIN(clock_thread_ns(), now_ns - search->start_ns) };
	return false;
}

static void name_process(struct suspect *suspect)
{
	struct lookup leader = { .pid = suspect->pid, .tid = suspect->pid };

	if (suspect->tid == suspect->pid)
		text_copy(text_of(suspect->thread), suspect->comm, sizeof(suspect->comm));
	else if (look_up(&leader) && leader.found)
		text_copy(text_of(leader.task.name), suspect->comm, sizeof(suspect->comm));
}

struct snapshot *snapshot_take(const cpu_set_t *cpus, int worker, struct search_cost *cost)
{
	struct search search = {
		.self = getpid(), .worker = worker, .start_ns = clock_now_ns(), .cost = cost
	};
	bool listed = thread_list_open(&search.threads, cpus);
	bool partial;

	search.snapshots = memory_alloc((size_t)CPU_COUNT(cpus), sizeof(*search.snapshots));
	FOR_EACH_CPU (cpu, cpus)
		search.snapshots[search.count++].cpu = cpu;
	partial = !proc_read(&(struct proc_visitor){ next_task, visit_task, &search }) ||
		  search.threads.partial;
	thread_list_close(&search.threads);
	for (size_t i = 0; i < search.count; i++) {
		struct snapshot *snapshot = &search.snapshots[i];

		snapshot->partial = partial;
		if (!listed)
			snapshot->runnable = -1;
		for (size_t j = 0; j < snapshot->count; j++)
			name_process(&snapshot->suspects[j]);
		find_cgroups(snapshot->suspects, snapshot->count);
	}
	return search.snapshots;
}

bool snapshot_has_realtime(const struct snapshot *snapshot)
{
	return snapshot->count && policy_is_realtime(snapshot->suspects[0].policy);
}

static void visit_stat(void *state, struct text line)
{
	struct suspect_search *search = state;
	struct task_stat task;

	if (task_stat_parse(line, &task))
		describe(&search->suspects[search->asked - 1], &task);
}

void snapshot_look_up(struct suspect *suspects, size_t count)
{
	struct suspect_search search = { "stat", suspects, count, 0 };

	for (size_t i = 0; i < count; i++)
		suspects[i].priority = INT_MIN;
	if (count)
		proc_read(&(struct proc_visitor){ next_suspect, visit_stat, &search });
	for (size_t i = 0; i < count; i++)
		if (suspects[i].priority == INT_MIN)
			suspects[i].tid = 0;
	find_cgroups(suspects, count);
}

enum hog_state snapshot_hog_state(int pid, int tid, int cpu)
{
	struct lookup lookup = { .pid = pid, .tid = tid };
	const struct task_stat *task = &lookup.task;

	if (!look_up(&lookup))
		return HOG_UNSEEN;
	if (!lookup.found || task->state == 'Z' || !policy_is_realtime(task->policy))
		return HOG_GONE;
	return task->state == 'R' && task->cpu == cpu ? HOG_RUNNABLE : HOG_RESTING;
}
