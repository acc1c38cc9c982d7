#include "run/arguments.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "perf/workload.h"
#include "sys/clock.h"
#include "sys/files.h"
#include "sys/processes.h"
#include "sys/thread.h"

#define LOOK_EVERY_NS (10 * MILLISECOND_NS)
#define MOST_BYTES 4096

/* The latest that was read of one process. */
struct command_line {
	int64_t seen_ns;
	char *words;
	size_t earlier; /* that of the process which had its pid before */
};

/* Lines are numbered from 1, so that 0 is none. */
struct listed_process {
	int64_t look; /* the latest that found it */
	bool is_followed;
	size_t line;
	int64_t exec_ns;
};

static struct listed_process *entry_of(struct arguments *arguments, int pid)
{
	arguments->processes.value_size = sizeof(struct listed_process);
	return hashmap_entry(&arguments->processes, HASHMAP_KEY(pid));
}

static void follow(struct arguments *arguments, struct listed_process *process)
{
	*MEMORY_PUSH(arguments->lines, arguments->line_count, arguments->line_capacity) =
		(struct command_line){ .earlier = process->line };
	process->line = arguments->line_count;
	process->is_followed = true;
}

/* A pid that the previous look did not find is a new process. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each ancestor that is new too */
static bool is_followed(struct arguments *arguments, int pid)
{
	struct listed_process *listed = entry_of(arguments, pid);
	const bool is_new = !listed->look || listed->look < arguments->looks - 1;
	struct process process;

	listed->look = arguments->looks;
	if (!is_new)
		return listed->is_followed;
	listed->is_followed = false;
	if (!process_read(pid, &process) || !is_followed(arguments, process.parent_pid))
		return false;
	follow(arguments, entry_of(arguments, pid));
	return true;
}

/* The file is empty during an exec, and once the process has exited. */
static void read_line(int pid, struct command_line *line)
{
	const int64_t now_ns = clock_now_ns();
	const char *words[MOST_BYTES + 2];
	char path[32], bytes[MOST_BYTES + 1];
	size_t count = 0;
	ssize_t got;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/cmdline", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	got = fd < 0 ? -1 : read(fd, bytes, MOST_BYTES);
	file_close(&fd);
	if (got <= 0)
		return;
	bytes[got] = '\0';
	for (const char *word = bytes; word < bytes + got; word += strlen(word) + 1)
		words[count++] = word;
	if (got == MOST_BYTES)
		words[count++] = "...";
	words[count] = NULL;
	free(line->words);
	line->words = workload_describe(words);
	line->seen_ns = now_ns;
}

static void look(struct arguments *arguments)
{
	DIR *proc = opendir("/proc");
	int pid;

	if (!proc)
		return;
	arguments->looks++;
	for (const struct dirent *entry; (entry = readdir(proc));)
		if (text_to_int(text_of(entry->d_name), &pid) && is_followed(arguments, pid))
			read_line(pid, &arguments->lines[entry_of(arguments, pid)->line - 1]);
	closedir(proc);
}

static void *keep_looking(void *context)
{
	struct arguments *arguments = context;

	do {
		look(arguments);
		nanosleep(&(struct timespec){ .tv_nsec = LOOK_EVERY_NS }, NULL);
	} while (arguments->is_reading);
	return NULL;
}

int arguments_start(struct arguments *arguments, struct text pids, struct error *error)
{
	int pid, failure;

	arguments->looks = 1;
	while (text_to_int(text_item(&pids), &pid)) {
		entry_of(arguments, pid)->look = arguments->looks;
		follow(arguments, entry_of(arguments, pid));
	}
	arguments->is_reading = true;
	failure = thread_start(&arguments->reader,
			       &(struct thread_plan){ .run = keep_looking, .context = arguments });
	if (!failure)
		return 0;
	arguments->is_reading = false;
	errno = failure;
	return error_errno(error, "cannot start a thread for --arguments");
}

void arguments_stop(struct arguments *arguments)
{
	if (atomic_exchange(&arguments->is_reading, false))
		pthread_join(arguments->reader, NULL);
}

void arguments_add_exec(struct arguments *arguments, const struct thread_exec *exec)
{
	if (arguments->line_count)
		entry_of(arguments, exec->pid)->exec_ns = exec->time_ns;
}

char *arguments_of(const struct arguments *arguments, const struct thread *thread)
{
	const uint32_t id = hashmap_find(&arguments->processes, HASHMAP_KEY(thread->pid));
	const struct listed_process *process;

	if (id == HASHMAP_ABSENT || thread->tid != thread->pid)
		return NULL;
	process = hashmap_value(&arguments->processes, id);
	for (size_t number = process->line; number; number = arguments->lines[number - 1].earlier) {
		const struct command_line *line = &arguments->lines[number - 1];

		if (line->seen_ns >= MAX(thread->start_ns, process->exec_ns) &&
		    line->seen_ns <= thread->end_ns + LOOK_EVERY_NS)
			return line->words;
	}
	return NULL;
}

void arguments_free(struct arguments *arguments)
{
	for (size_t i = 0; i < arguments->line_count; i++)
		free(arguments->lines[i].words);
	free(arguments->lines);
	hashmap_free(&arguments->processes);
}
