#include "perf/script/record.h"

#define PREFIX "PERF_RECORD_"

bool script_record_is(const struct script_head *head)
{
	return !head->event.length && text_starts_with(text_trim(head->rest), PREFIX);
}

static bool cut_int(struct text *rest, char separator, int *value)
{
	return text_to_int(text_trim(text_cut(rest, separator)), value);
}

static bool cut_hex(struct text *rest, char separator, uint64_t *value)
{
	struct text number = text_cut(rest, separator);

	text_skip(&number, "0x");
	return text_to_hex(number, value);
}

/* "(PID:TID):(PARENT_PID:PARENT_TID)" */
static bool read_fork_or_exit(struct text rest, struct task_event *event)
{
	return text_skip(&rest, "(") && cut_int(&rest, ':', &event->pid) &&
	       cut_int(&rest, ')', &event->tid) && text_skip(&rest, ":(") &&
	       cut_int(&rest, ':', &event->parent_pid) && cut_int(&rest, ')', &event->parent_tid);
}

/* "[ exec]: NAME:PID/TID" */
static bool read_comm(struct text rest, struct task_event *event)
{
	const char *colon;

	event->kind = text_skip(&rest, " exec") ? TASK_EXEC : TASK_RENAME;
	if (!text_skip(&rest, ": ") || !(colon = memrchr(rest.bytes, ':', rest.length)))
		return false;
	event->name = text_between(rest.bytes, colon);
	rest = text_between(colon + 1, text_end(rest));
	return cut_int(&rest, '/', &event->pid) && text_to_int(rest, &event->tid);
}

/* "[_CPU_WIDE] IN ..." or "[_CPU_WIDE] OUT [preempt] ..." */
static bool read_switch(struct text rest, struct task_event *event)
{
	struct text direction;

	text_skip(&rest, "_CPU_WIDE");
	direction = text_word(&rest);
	if (text_is(direction, "IN"))
		event->kind = TASK_SWITCH_IN;
	else if (text_is(text_word(&rest), "preempt"))
		event->kind = TASK_SWITCH_PREEMPTED;
	else
		event->kind = TASK_SWITCH_BLOCKED;
	return text_is(direction, "IN") || text_is(direction, "OUT");
}

/* "[2] PID/TID: [START(LENGTH) @ OFFSET ...]: PROTECTION PATH" */
static bool read_mapping(struct text rest, struct tasks *tasks)
{
	struct mapping mapping;
	struct text inside;
	int pid;

	text_skip(&rest, "2");
	if (!cut_int(&rest, '/', &pid))
		return false;
	text_cut(&rest, '[');
	inside = text_cut(&rest, ']');
	if (!cut_hex(&inside, '(', &mapping.start) || !cut_hex(&inside, ')', &mapping.length) ||
	    !text_skip(&inside, " @ ") || !cut_hex(&inside, ' ', &mapping.offset) ||
	    !text_skip(&rest, ":"))
		return false;
	if (text_contains(text_word(&rest), "x"))
		tasks_map(tasks, pid, mapping, text_trim(rest));
	return true;
}

/* " lost COUNT"; in a dump, ": id:ID: lost:COUNT" or "_SAMPLES: id:ID: lost samples :COUNT" */
static bool read_lost(struct text rest, int64_t time_ns, struct losses *losses)
{
	size_t start = rest.length;
	int64_t count;

	while (start && rest.bytes[start - 1] >= '0' && rest.bytes[start - 1] <= '9')
		start--;
	if (!text_to_int64(text_from(rest, start), &count))
		return false;
	losses_add(losses,
		   text_starts_with(rest, "_SAMPLES") ? PERF_RECORD_LOST_SAMPLES : PERF_RECORD_LOST,
		   time_ns, (uint64_t)count);
	return true;
}

enum record_outcome script_record_read(const struct script_head *head, struct tasks *tasks,
				       struct losses *losses, const struct sink *sink,
				       struct error *error)
{
	struct task_event event = { .time_ns = head->time_ns,
				    .cpu = head->cpu,
				    .pid = head->pid,
				    .tid = head->tid,
				    .parent_pid = -1,
				    .parent_tid = -1,
				    .name = head->comm };
	struct text rest = text_trim(head->rest);
	bool readable;

	text_skip(&rest, PREFIX);
	if (text_skip(&rest, "MMAP"))
		return read_mapping(rest, tasks) ? RECORD_READ : RECORD_UNREADABLE;
	if (text_starts_with(rest, "LOST") && head->time_ns > 0 && sink->lost)
		sink->lost(sink->state, head->cpu);
	if (text_skip(&rest, "LOST"))
		return read_lost(rest, head->time_ns, losses) ? RECORD_READ : RECORD_UNREADABLE;

	if (text_skip(&rest, "SWITCH")) {
		readable = read_switch(rest, &event);
	} else if (text_skip(&rest, "COMM")) {
		readable = read_comm(rest, &event);
	} else if (text_starts_with(rest, "FORK") || text_starts_with(rest, "EXIT")) {
		event.kind = text_skip(&rest, "FORK") ? TASK_FORK : TASK_EXIT;
		text_skip(&rest, "EXIT");
		readable = read_fork_or_exit(rest, &event);
	} else {
		return RECORD_READ;
	}
	if (!readable)
		return RECORD_UNREADABLE;
	if (event.kind <= TASK_EXIT)
		tasks_follow(tasks, &event, head->comm);
	return sink->task && sink->task(sink->state, &event, error) < 0 ? RECORD_FAILED :
									  RECORD_READ;
}
