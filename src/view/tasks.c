#include "view/tasks.h"

void task_name_open(const struct suspect *task, struct buffer *out)
{
	buffer_printf(out, "%s (pid ", task->comm[0] ? task->comm : "-");
	if (task->pid < 0)
		buffer_append(out, TEXT("unknown"));
	else
		buffer_printf(out, "%d", task->pid);
	if (task->tid >= 0 && task->pid >= 0 && task->tid != task->pid)
		buffer_printf(out, ", thread %d %s", task->tid, task->thread);
}

void task_words_open(const struct verdict *holder, struct buffer *out)
{
	const struct suspect *task = &holder->culprit;

	task_name_open(task, out);
	if (task->policy != POLICY_UNKNOWN)
		buffer_printf(out, ", %s", policy_names[task->policy]);
	else if (task->priority > 0)
		buffer_append(out, TEXT(", real-time"));
	if (task->priority > 0)
		buffer_printf(out, " %d", task->priority);
	else if (task->nice)
		buffer_printf(out, ", nice %d", task->nice);
	if (task->container[0])
		buffer_printf(out, ", container %s", task->container);
	if (holder->children)
		buffer_printf(out, ", and %d children%s%s", holder->children,
			      holder->child[0] ? " such as " : "", holder->child);
}
