#include "analysis/families.h"

#include <sys/param.h>

#include "analysis/ranking.h"

/* Two programs that one shell starts are two culprits. */
#define LEAST_CHILDREN 3
#define MOST_GENERATIONS 16

/* The parent of a process that is young enough; or 0. */
static int parent_of(const struct families *families, int pid)
{
	const struct known_task *task = task_tree_find(families->tasks, pid);

	return task->born_ns && task->born_ns >= families->born_after_ns ? task->parent : 0;
}

struct children {
	int count;
	int64_t ns;
	int64_t longest_ns; /* of one of them */
};

void families_add(struct families *families, int tid, bool realtime, int64_t ns)
{
	const int member[] = { task_tree_pid(families->tasks, tid), realtime };
	const int parent[] = { parent_of(families, member[0]), realtime };
	uint32_t id = ranking_add(&families->members, HASHMAP_KEY(member),
				  (struct totals){ 1, (uint64_t)ns });
	const struct totals *own = ranking_totals(&families->members, id);
	struct children *children;

	if (!parent[0])
		return;
	families->children.value_size = sizeof(*children);
	children = hashmap_entry(&families->children, HASHMAP_KEY(parent));
	children->count += own->samples == 1;
	children->ns += ns;
	children->longest_ns = MAX(children->longest_ns, (int64_t)own->weight);
}

/* A child that had most of the time is a culprit by itself. */
static bool is_head(const struct families *families, int pid, bool realtime)
{
	const int parent[] = { pid, realtime };
	uint32_t id = hashmap_find(&families->children, HASHMAP_KEY(parent));
	const struct children *children =
		id == HASHMAP_ABSENT ? NULL : hashmap_value(&families->children, id);

	return children && children->count >= LEAST_CHILDREN &&
	       children->longest_ns <= children->ns / 2;
}

static bool is_member(const struct families *families, int pid, bool realtime)
{
	const int member[] = { pid, realtime };

	return hashmap_find(&families->members, HASHMAP_KEY(member)) != HASHMAP_ABSENT;
}

/* The highest ancestor with enough children, going up only through those that ran in the stall. */
int families_head(const struct families *families, int tid, bool realtime)
{
	int pid = task_tree_pid(families->tasks, tid);
	int head = is_head(families, pid, realtime) ? pid : 0;

	for (int generation = 0; generation < MOST_GENERATIONS; generation++) {
		bool ran;

		pid = parent_of(families, pid);
		ran = is_member(families, pid, realtime);
		if (is_head(families, pid, realtime) && (ran || !head))
			head = pid;
		if (!ran)
			break;
	}
	return head;
}

void families_free(struct families *families)
{
	hashmap_free(&families->members);
	hashmap_free(&families->children);
}
