#include "run/proc_threads.h"

#include <dirent.h>
#include <stdlib.h>

#include "sys/files.h"

/* "TID (NAME) STATE ...", where the name may hold anything. False if the thread is dead. */
static bool read_stat(struct existing_thread *thread)
{
	char array[1024];
	struct text stat =
		file_peek(array, sizeof(array), "/proc/%d/task/%d/stat", thread->pid, thread->tid);
	const char *open = stat.length ? strchr(array, '(') : NULL;
	const char *close = stat.length ? strrchr(array, ')') : NULL;

	if (!open || !close || close < open || !close[1])
		return false;
	text_copy(text_between(open + 1, close), thread->name, sizeof(thread->name));
	thread->runnable = close[2] == 'R';
	return close[2] != 'Z' && close[2] != 'X';
}

/* Lines read "[<0>] do_nanosleep+0x69/0x170". */
static char *read_kernel_stack(const struct existing_thread *thread)
{
	char array[8192];
	struct text lines =
		file_peek(array, sizeof(array), "/proc/%d/task/%d/stack", thread->pid, thread->tid);
	struct buffer names = { 0 };

	while (lines.length) {
		struct text line = text_cut(&lines, '\n');

		text_word(&line);
		line = text_trim(line);
		buffer_append(&names, text_cut(&line, '+'));
		buffer_append_byte(&names, '\n');
	}
	return (char *)buffer_string(&names);
}

int proc_threads_check_process(int pid, char name[TASK_NAME_BYTES], struct error *error)
{
	struct existing_thread leader = { .pid = pid, .tid = pid };
	char array[1024];
	struct text status = file_peek(array, sizeof(array), "/proc/%d/status", pid);
	const char *tgid = status.length ? strstr(array, "\nTgid:") : NULL;
	int process = tgid ? (int)strtol(tgid + strlen("\nTgid:"), NULL, 10) : pid;

	if (!status.length)
		return error_set(error, "there is no process %d; `ps -e` lists them", pid);
	if (process != pid)
		return error_set(error, "%d is a thread; give --pid its process, %d", pid, process);
	read_stat(&leader);
	memcpy(name, leader.name, sizeof(leader.name));
	return 0;
}

void proc_threads_read(struct proc_threads *list, int pid)
{
	char *path = memory_format("/proc/%d/task", pid);
	DIR *directory = opendir(path);

	for (const struct dirent *entry; directory && (entry = readdir(directory));) {
		struct existing_thread thread = { .pid = pid };

		if (!text_to_int(text_of(entry->d_name), &thread.tid) || !read_stat(&thread))
			continue;
		thread.kernel_stack = read_kernel_stack(&thread);
		*MEMORY_PUSH(list->threads, list->count, list->capacity) = thread;
	}
	if (directory)
		closedir(directory);
	free(path);
}

void proc_threads_free(struct proc_threads *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->threads[i].kernel_stack);
	free(list->threads);
	*list = (struct proc_threads){ 0 };
}
