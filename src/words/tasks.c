#include "words/tasks.h"

#include "sys/clock.h"
#include "trace/wait_reason.h"

void task_name_open(const struct suspect *task, struct buffer *out)
{
	const char *process = task->comm[0] ? task->comm : "-";

	if (task->tid >= 0 && task->pid >= 0 && task->tid != task->pid)
		buffer_printf(out, "%s (thread %d of %s, pid ", task_short_name(task), task->tid,
			      process);
	else
		buffer_printf(out, "%s (pid ", process);
	if (task->pid < 0)
		buffer_append(out, TEXT("unknown"));
	else
		buffer_printf(out, "%d", task->pid);
}

static void append_scheduling(const struct suspect *task, struct buffer *out)
{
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
}

void task_words_open(const struct verdict *holder, struct buffer *out)
{
	task_name_open(&holder->culprit, out);
	append_scheduling(&holder->culprit, out);
	if (holder->children)
		buffer_printf(out, ", and %d children%s%s", holder->children,
			      holder->child[0] ? " such as " : "", holder->child);
}

const char *task_short_name(const struct suspect *task)
{
	return task->thread[0] ? task->thread : task->comm[0] ? task->comm : "-";
}

void task_thread_open(const struct suspect *task, struct buffer *out)
{
	buffer_printf(out, "%s (tid %d", task_short_name(task), task->tid);
	append_scheduling(task, out);
}

const char *task_wait_words(const struct verdict *holder)
{
	return holder->wait ? wait_reason_words(holder->wait) : "blocked";
}

void task_limit_words(const struct verdict *throttled, struct buffer *out)
{
	if (throttled->work == WORK_FAIR_SERVER)
		buffer_append(out, TEXT("the fair server"));
	else
		buffer_printf(out, "the %s", throttled->name);
	if (throttled->limited_cgroup[0])
		buffer_printf(out, " of cgroup %s", throttled->limited_cgroup);
	if (throttled->quota_us > 0)
		buffer_printf(out, ", %s in each %s",
			      clock_duration(throttled->quota_us * MICROSECOND_NS).string,
			      clock_duration(throttled->period_us * MICROSECOND_NS).string);
}
