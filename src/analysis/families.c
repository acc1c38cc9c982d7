#include "analysis/families.h"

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

void families_add(struct families *families, int tid, bool realtime)
{
	const int member[] = { task_tree_pid(families->tasks, tid), realtime };
	const int parent[] = { parent_of(families, member[0]), realtime };
	size_t known = families->members.count;

	if (hashmap_add(&families->members, HASHMAP_KEY(member)) == known && parent[0])
		ranking_add(&families->children, HASHMAP_KEY(parent),
			    (struct totals){ .samples = 1 });
}

static bool is_head(const struct families *families, int pid, bool realtime)
{
	const int parent[] = { pid, realtime };
	uint32_t id = hashmap_find(&families->children, HASHMAP_KEY(parent));

	return id != HASHMAP_ABSENT &&
	       ranking_totals(&families->children, id)->samples >= LEAST_CHILDREN;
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
