#include "cli/pids.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "profile/sample.h"
#include "sys/processes.h"
#include "ui/log.h"
#include "ui/nearest.h"

static struct {
	char *pids;
	char *comm;
	int children;
} given;

const struct poptOption pid_option_table[] = {
	{ "pid", 'p', POPT_ARG_STRING, &given.pids, 0, "these running processes: 12,34", "LIST" },
	{ "comm", 0, POPT_ARG_STRING, &given.comm, 0,
	  "the running processes of this name or pattern", "NAME" },
	{ "children", 0, POPT_ARG_NONE, &given.children, 0,
	  "also the processes that those have already started", NULL },
	POPT_TABLEEND,
};

static bool is_number(const char *word)
{
	return *word && !word[strspn(word, "0123456789")];
}

void pids_join_words(int *argc, const char **argv)
{
	static struct buffer joined;
	int at = 1, end;

	while (at < *argc && strcmp(argv[at], "-p") != 0 && strcmp(argv[at], "--pid") != 0)
		if (!strcmp(argv[at++], "--"))
			return;
	for (end = ++at; end < *argc && is_number(argv[end]); end++)
		buffer_printf(&joined, "%s%s", end > at ? "," : "", argv[end]);
	if (end - at < 2)
		return;
	argv[at] = buffer_string(&joined);
	memmove(&argv[at + 1], &argv[end], (size_t)(*argc - end + 1) * sizeof(*argv));
	*argc -= end - at - 1;
}

bool pids_are_given(void)
{
	return given.pids || given.comm;
}

static bool has(const struct hashmap *chosen, int pid)
{
	return hashmap_find(chosen, HASHMAP_KEY(pid)) != HASHMAP_ABSENT;
}

int pids_at(const struct hashmap *chosen, size_t index)
{
	int pid;

	memcpy(&pid, hashmap_key(chosen, index).bytes, sizeof(pid));
	return pid;
}

int pids_read_list(const char *list, int most, struct hashmap *chosen, struct error *error)
{
	struct text rest = text_of(list);
	int pid;

	do {
		if (!text_to_int(text_item(&rest), &pid) || pid < 1)
			return error_usage(error, "--pid: '%s' is not a list of process ids, %s",
					   list, "such as 812 or 812,815");
		hashmap_add(chosen, HASHMAP_KEY(pid));
	} while (rest.length);
	if (chosen->count > (size_t)most)
		return error_usage(error, "--pid takes at most %d processes", most);
	for (size_t i = 0; i < chosen->count; i++)
		if (kill(pids_at(chosen, i), 0) < 0 && errno == ESRCH)
			return error_set(error, "--pid: there is no process %d; `ps -e` lists them",
					 pids_at(chosen, i));
	return 0;
}

static int add_named(struct hashmap *chosen, const struct processes *processes, struct error *error)
{
	struct nearest nearest = { .typed = text_of(given.comm) };
	char as_kept[KERNEL_COMM_BYTES + 1];
	bool found = false;

	text_copy(text_of(given.comm), as_kept, sizeof(as_kept));
	for (size_t i = 0; i < processes->count; i++) {
		const struct process *process = &processes->all[i];
		const struct text name = text_of(process->name);

		if (process->pid == getpid())
			continue;
		if (text_is(name, as_kept) || text_matches(name, given.comm)) {
			hashmap_add(chosen, HASHMAP_KEY(process->pid));
			found = true;
		}
		nearest_consider(&nearest, "", name);
	}
	if (found)
		return 0;
	error_set(error, "--comm: no process is called '%s'; `ps -e` lists them", given.comm);
	return nearest_advise(&nearest, error);
}

/* Pids wrap, so a child may be listed before its parent. We may be a descendant ourselves. */
static void add_descendants(struct hashmap *chosen, const struct processes *processes)
{
	for (size_t known = 0; known < chosen->count;) {
		known = chosen->count;
		for (size_t i = 0; i < processes->count; i++)
			if (has(chosen, processes->all[i].parent_pid) &&
			    processes->all[i].pid != getpid())
				hashmap_add(chosen, HASHMAP_KEY(processes->all[i].pid));
	}
}

static int choose(struct hashmap *chosen, const struct processes *processes, struct buffer *list,
		  struct error *error)
{
	size_t count;

	if ((given.pids && pids_read_list(given.pids, PIDS_MAX, chosen, error) < 0) ||
	    (given.comm && add_named(chosen, processes, error) < 0))
		return -1;
	count = chosen->count;
	add_descendants(chosen, processes);
	if (given.children)
		count = chosen->count;
	else if (chosen->count > count)
		log_info("%zu child process%s left out; --children takes them in",
			 chosen->count - count, chosen->count - count == 1 ? " is" : "es are");
	if (count > PIDS_MAX)
		return error_set(error, "that is %zu processes, and the most is %d; %s", count,
				 PIDS_MAX, "choose fewer, or their cgroup");
	for (size_t i = 0; i < count; i++)
		buffer_printf(list, "%s%d", i ? "," : "", pids_at(chosen, i));
	return 0;
}

int pids_choose(const char **list, struct error *error)
{
	static struct buffer joined;
	struct processes processes = { 0 };
	struct hashmap chosen = { 0 };
	int result;

	*list = NULL;
	if (!pids_are_given())
		return given.children ? error_usage(error, "--children goes with --pid or --comm") :
					0;
	processes_read(&processes);
	result = choose(&chosen, &processes, &joined, error);
	*list = buffer_string(&joined);
	processes_free(&processes);
	hashmap_free(&chosen);
	return result;
}
