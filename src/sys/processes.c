#include "sys/processes.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/files.h"
#include "sys/proc_stat.h"

bool process_read(int pid, struct process *process)
{
	struct text fields[PROC_STAT_FIELDS];
	char line[1024];
	int64_t ticks;

	if (!proc_stat_split(file_peek(line, sizeof(line), "/proc/%d/stat", pid), fields) ||
	    !text_to_int(fields[PROC_STAT_PARENT], &process->parent_pid) ||
	    !text_to_int64(fields[PROC_STAT_START_TIME], &ticks))
		return false;
	process->pid = pid;
	process->start_ns = ticks * (SECOND_NS / sysconf(_SC_CLK_TCK));
	text_copy(fields[PROC_STAT_NAME], process->name, sizeof(process->name));
	return !text_is(fields[PROC_STAT_STATE], "Z");
}

void processes_read(struct processes *processes)
{
	DIR *directory = opendir("/proc");
	struct process process;
	int pid;

	processes->count = 0;
	for (const struct dirent *entry; directory && (entry = readdir(directory));)
		if (text_to_int(text_of(entry->d_name), &pid) && process_read(pid, &process))
			*MEMORY_PUSH(processes->all, processes->count, processes->capacity) =
				process;
	if (directory)
		closedir(directory);
}

void processes_free(struct processes *processes)
{
	free(processes->all);
	*processes = (struct processes){ 0 };
}
