#include "trace/families.h"

#include <sys/param.h>

#include "tally/ranking.h"

/* Two programs that one shell starts are two culprits. */
#define LEAST_CHILDREN 3
#define MOST_GENERATIONS 16

/* The process's parent; or 0 if the process is too old to count as short-lived. */
static int parent_of(const struct families *families, int pid)
{
	const struct known_task *task = task_tree_find(families->tasks, pid);

	return task->born_ns && task->born_ns >= families->born_after_ns ? task->parent : 0;
}

/* A child's time includes that of its own descendants. */
struct children {
	int count; /* of the children that ran in the stall */
	int64_t ns;
	int64_t longest_ns; /* the time of the busiest child */
};

static struct children children_of(const struct families *families, int pid, bool realtime)
{
	const int parent[] = { pid, realtime };
	uint32_t id = hashmap_find(&families->children, HASHMAP_KEY(parent));

	if (id == HASHMAP_ABSENT)
		return (struct children){ 0 };
	return *(const struct children *)hashmap_value(&families->children, id);
}

static struct totals own_time(const struct families *families, int pid, bool realtime)
{
	const int member[] = { pid, realtime };
	uint32_t id = hashmap_find(&families->members, HASHMAP_KEY(member));

	return id == HASHMAP_ABSENT ? (struct totals){ 0 } :
				      *ranking_totals(&families->members, id);
}

void families_add(struct families *families, int tid, bool realtime, int64_t ns)
{
	int pid = task_tree_pid(families->tasks, tid);
	const int member[] = { pid, realtime };
	bool is_new = !own_time(families, pid, realtime).samples;

	ranking_add(&families->members, HASHMAP_KEY(member), (struct totals){ 1, (uint64_t)ns });
	families->children.value_size = sizeof(struct children);
	for (int generation = 0; generation < MOST_GENERATIONS; generation++) {
		const int parent[] = { parent_of(families, pid), realtime };
		int64_t branch_ns = (int64_t)own_time(families, pid, realtime).weight +
				    children_of(families, pid, realtime).ns;
		struct children *children;

		if (!parent[0])
			break;
		children = hashmap_entry(&families->children, HASHMAP_KEY(parent));
		children->count += is_new && generation == 0;
		children->ns += ns;
		children->longest_ns = MAX(children->longest_ns, branch_ns);
		pid = parent[0];
	}
}

/* A child that had most of the time is a culprit by itself. */
static bool is_head(const struct families *families, int pid, bool realtime)
{
	const struct children children = children_of(families, pid, realtime);

	return children.count >= LEAST_CHILDREN && children.longest_ns <= children.ns / 2;
}

/* The highest ancestor with enough children, going up only through those that ran in the stall. */
int families_head(const struct families *families, int tid, bool realtime)
{
	int pid = task_tree_pid(families->tasks, tid);
	int head = is_head(families, pid, realtime) ? pid : 0;

	for (int generation = 0; generation < MOST_GENERATIONS; generation++) {
		bool ran;

		pid = parent_of(families, pid);
		ran = own_time(families, pid, realtime).samples > 0;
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
