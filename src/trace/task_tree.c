#include "trace/task_tree.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <sys/param.h>

#include "sys/memory.h"

/* Ids are reused, so a line of parents can be a loop. */
#define MOST_GENERATIONS 64

static struct known_task *entry(struct task_tree *tree, int tid)
{
	tree->by_tid.value_size = sizeof(struct known_task);
	return hashmap_entry(&tree->by_tid, HASHMAP_KEY(tid));
}

const struct known_task *task_tree_find(const struct task_tree *tree, int tid)
{
	static const struct known_task unknown;
	uint32_t id = hashmap_find(&tree->by_tid, HASHMAP_KEY(tid));

	return id == HASHMAP_ABSENT ? &unknown : hashmap_value(&tree->by_tid, id);
}

void task_tree_add_former_name(struct task_tree *tree, const struct former_name *former)
{
	*MEMORY_PUSH(tree->former_names, tree->former_count, tree->former_capacity) = *former;
	entry(tree, former->tid)->renamed_ns = former->until_ns;
}

/* Without a time, the name is taken to be the one that it has always had. */
static void rename_task(struct task_tree *tree, int tid, struct text name, int64_t time_ns)
{
	struct known_task *task = entry(tree, tid);
	struct former_name former = { tid, .until_ns = time_ns };

	memcpy(former.name, task->name, sizeof(former.name));
	text_copy(name, task->name, sizeof(task->name));
	if (time_ns && former.name[0] && strcmp(former.name, task->name) != 0)
		task_tree_add_former_name(tree, &former);
}

const char *task_tree_name_at(const struct task_tree *tree, int tid, int64_t time_ns)
{
	const struct known_task *task = task_tree_find(tree, tid);

	for (size_t i = 0; time_ns < task->renamed_ns && i < tree->former_count; i++)
		if (tree->former_names[i].tid == tid && tree->former_names[i].until_ns > time_ns)
			return tree->former_names[i].name;
	return task->name;
}

void task_tree_copy(struct task_tree *to, const struct task_tree *from)
{
	hashmap_copy(&to->by_tid, &from->by_tid);
	for (size_t i = 0; i < from->former_count; i++)
		task_tree_add_former_name(to, &from->former_names[i]);
}

void task_tree_add(struct task_tree *tree, const struct task_event *event)
{
	const struct known_task parent = *task_tree_find(tree, event->parent_tid);
	struct known_task *task = entry(tree, event->tid);

	task->pid = event->pid;
	if (event->kind != TASK_FORK) {
		rename_task(tree, event->tid, event->name, event->time_ns);
		return;
	}

	/* perf lists every task again at the start of each file, with no time. */
	if (!event->time_ns && task->born_ns)
		return;
	task->born_ns = event->time_ns;
	task->parent = event->pid == event->tid ? event->parent_pid : 0;
	if (!task->name[0] || (event->time_ns && parent.name[0]))
		rename_task(tree, event->tid, text_of(parent.name), event->time_ns);
}

void task_tree_add_trace(struct task_tree *tree, const struct trace_event *event)
{
	struct known_task *task;

	if (event->kind == TRACE_HOLE || event->tid <= 0)
		return;
	task = entry(tree, event->tid);
	if (event->pid > 0)
		task->pid = event->pid;
	if (event->kind != TRACE_SWITCH)
		return;
	task->realtime |= event->prio < PRIO_FIRST_NORMAL;

	/* A name that perf's records lack was taken at some time in the turn that has just ended.
	 */
	if (event->time_ns > task->renamed_ns && event->name[0])
		rename_task(tree, event->tid, text_of(event->name),
			    MAX(task->seen_ns, task->renamed_ns));
	task->seen_ns = event->time_ns;
}

int task_tree_pid(const struct task_tree *tree, int tid)
{
	return task_tree_find(tree, tid)->pid ?: tid;
}

int task_tree_thread_named(const struct task_tree *tree, int pid, const char *name)
{
	for (size_t id = 0; id < tree->by_tid.count; id++) {
		const struct known_task *task = hashmap_value(&tree->by_tid, id);
		int tid;

		memcpy(&tid, hashmap_key(&tree->by_tid, id).bytes, sizeof(tid));
		if (task->pid == pid && !strcmp(task->name, name))
			return tid;
	}
	return -1;
}

bool task_tree_descends(const struct task_tree *tree, int tid, int ancestor)
{
	int pid = ancestor > 0 ? task_tree_pid(tree, tid) : 0;

	for (int generation = 0; pid > 0 && generation < MOST_GENERATIONS; generation++) {
		if (pid == ancestor)
			return true;
		pid = task_tree_find(tree, pid)->parent;
	}
	return false;
}

bool task_tree_is_kernel_thread(const struct task_tree *tree, int tid)
{
	return task_tree_descends(tree, tid, KTHREADD_PID);
}

bool task_name_matches(const char *name, const char *pattern)
{
	return *name &&
	       (fnmatch(pattern, name, 0) == 0 ||
		(strlen(name) == KERNEL_COMM_BYTES && text_starts_with(text_of(pattern), name)));
}

bool task_tree_matches(const struct task_tree *tree, int tid, const char *const *patterns)
{
	for (; patterns && *patterns; patterns++)
		if (task_name_matches(task_tree_find(tree, tid)->name, *patterns) ||
		    task_name_matches(task_tree_find(tree, task_tree_pid(tree, tid))->name,
				      *patterns))
			return true;
	return false;
}

void task_tree_free(struct task_tree *tree)
{
	hashmap_free(&tree->by_tid);
	free(tree->former_names);
	*tree = (struct task_tree){ 0 };
}

bool task_is_among(int tid, const char *name, const char *const *threads)
{
	int number;

	for (; threads && *threads; threads++)
		if (text_to_int(text_of(*threads), &number) ? number == tid :
							      task_name_matches(name, *threads))
			return true;
	return false;
}
