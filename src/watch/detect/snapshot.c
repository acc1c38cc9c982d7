#include "watch/detect/snapshot.h"

#include <dirent.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/files.h"

/* Enough for some 3,000 threads. */
#define TIME_LIMIT_NS (40 * MILLISECOND_NS)

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum { STATE = 3, PARENT, THREADS = 20, PROCESSOR = 39, RT_PRIORITY, POLICY, FIELDS };

struct task {
	char line[1024];
	struct text name;
	char state;
	int fields[FIELDS];
};

struct search {
	struct snapshot *snapshots;
	size_t count;
	int self;
	int worker;
	int64_t deadline_ns;
};

/* The name may hold anything, spaces and parentheses too, so the fields follow the last ')'. */
static bool read_task(struct task *task, int pid, int tid)
{
	struct text line =
		file_peek(task->line, sizeof(task->line), "/proc/%d/task/%d/stat", pid, tid);
	const char *open = line.length ? memchr(line.bytes, '(', line.length) : NULL;
	const char *close = open ? memrchr(line.bytes, ')', line.length) : NULL;

	if (!close)
		return false;
	task->name = text_between(open + 1, close);
	line = text_between(close + 1, line.bytes + line.length);
	task->state = *text_word(&line).bytes;
	for (int field = STATE + 1; field < FIELDS; field++)
		if (!text_to_int(text_word(&line), &task->fields[field]))
			task->fields[field] = -1;
	return true;
}

static enum policy policy_of(const struct task *task)
{
	/* By the kernel's numbers. */
	static const enum policy policies[] = { POLICY_OTHER,	 POLICY_FIFO,	 POLICY_RR,
						POLICY_BATCH,	 POLICY_UNKNOWN, POLICY_IDLE,
						POLICY_DEADLINE, POLICY_EXT };
	size_t number = (size_t)task->fields[POLICY];

	return number < COUNT_OF(policies) ? policies[number] : POLICY_UNKNOWN;
}

static void describe(struct suspect *suspect, const struct task *task)
{
	suspect->policy = policy_of(task);
	suspect->priority = task->fields[RT_PRIORITY];
	text_copy(task->name, suspect->thread, sizeof(suspect->thread));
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

static struct snapshot *snapshot_of(const struct search *search, int cpu)
{
	for (size_t i = 0; i < search->count; i++)
		if (search->snapshots[i].cpu == cpu)
			return &search->snapshots[i];
	return NULL;
}

static void consider(const struct search *search, const struct task *leader, int pid,
		     const struct task *task, int tid)
{
	struct snapshot *snapshot =
		task->state == 'R' ? snapshot_of(search, task->fields[PROCESSOR]) : NULL;
	int parent = leader->fields[PARENT];
	struct suspect *suspect;

	if (!snapshot)
		return;
	if (pid == search->self) {
		snapshot->heartbeat_waiting |= text_starts_with(task->name, "heartbeat/");
		return;
	}
	if (parent == search->self || (search->worker && parent == search->worker)) {
		snapshot->ours_running = true;
		return;
	}
	snapshot->runnable++;
	suspect = make_room(snapshot, policy_of(task));
	if (!suspect)
		return;
	*suspect = (struct suspect){ .pid = pid, .tid = tid };
	describe(suspect, task);
	text_copy(leader->name, suspect->comm, sizeof(suspect->comm));
}

/* The next entry that is a number; 0 at the end, or when the time is up. */
static int next_id(const struct search *search, DIR *directory)
{
	const struct dirent *entry;
	int id;

	while (clock_now_ns() < search->deadline_ns && (entry = readdir(directory)))
		if (text_to_int(text_of(entry->d_name), &id))
			return id;
	return 0;
}

static void search_process(const struct search *search, int pid)
{
	struct task leader;
	struct task task;
	char path[32];
	DIR *threads;

	if (!read_task(&leader, pid, pid))
		return;
	consider(search, &leader, pid, &leader, pid);
	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	threads = leader.fields[THREADS] > 1 ? opendir(path) : NULL;
	if (!threads)
		return;
	for (int tid; (tid = next_id(search, threads));)
		if (tid != pid && read_task(&task, pid, tid))
			consider(search, &leader, pid, &task, tid);
	closedir(threads);
}

/*
 * /proc lists by pid. In case the time runs out, begin at ours and wrap around: the kernel's own
 * real-time threads have the lowest pids, and are far more often victims than hogs.
 */
static void search_processes(const struct search *search, DIR *processes)
{
	int pid;

	while ((pid = next_id(search, processes)))
		if (pid >= search->self)
			search_process(search, pid);
	rewinddir(processes);
	while ((pid = next_id(search, processes)) && pid < search->self)
		search_process(search, pid);
}

/* Lines are "ID:CONTROLLERS:PATH". With both versions mounted, any path says more than "/". */
static void find_cgroup(struct suspect *suspect)
{
	char lines[2048];
	struct text rest = file_peek(lines, sizeof(lines), "/proc/%d/task/%d/cgroup", suspect->pid,
				     suspect->tid);

	while (rest.length) {
		struct text path = text_cut(&rest, '\n');

		text_cut(&path, ':');
		text_cut(&path, ':');
		if (path.length > 1 || !suspect->cgroup[0])
			text_copy(path, suspect->cgroup, sizeof(suspect->cgroup));
	}
}

void snapshot_take(struct snapshot *snapshots, size_t count, int worker)
{
	const struct search search = { snapshots, count, getpid(), worker,
				       clock_now_ns() + TIME_LIMIT_NS };
	DIR *processes = opendir("/proc");

	if (processes)
		search_processes(&search, processes);
	for (struct snapshot *snapshot = snapshots; snapshot < snapshots + count; snapshot++) {
		if (!processes)
			snapshot->runnable = -1;
		snapshot->partial = clock_now_ns() >= search.deadline_ns;
		for (size_t i = 0; i < snapshot->count; i++)
			find_cgroup(&snapshot->suspects[i]);
	}
	if (processes)
		closedir(processes);
}

bool snapshot_look_up(struct suspect *suspect)
{
	struct task task;

	if (!read_task(&task, suspect->pid, suspect->tid))
		return false;
	describe(suspect, &task);
	find_cgroup(suspect);
	return true;
}

bool snapshot_has_realtime(const struct snapshot *snapshot)
{
	return snapshot->count && policy_is_realtime(snapshot->suspects[0].policy);
}

enum hog_state snapshot_hog_state(int pid, int tid, int cpu)
{
	struct task task;

	if (!read_task(&task, pid, tid) || task.state == 'Z' ||
	    !policy_is_realtime(policy_of(&task)))
		return HOG_GONE;
	return task.state == 'R' && task.fields[PROCESSOR] == cpu ? HOG_RUNNABLE : HOG_RESTING;
}
