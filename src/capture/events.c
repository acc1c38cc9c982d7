#include "capture/events.h"

#include <stdlib.h>

#include "profile/message.h"
#include "sys/cpus.h"

#define FLUSH_BYTES ((size_t)64 * 1024)

struct task_message {
	int tid;
	struct known_task task;
};

static const struct field task_fields[] = {
	{ FIELD("tid", FIELD_SIGNED, struct task_message, tid) },
	{ FIELD("pid", FIELD_SIGNED, struct task_message, task.pid) },
	{ FIELD("parent", FIELD_SIGNED, struct task_message, task.parent) },
	{ FIELD("born_ns", FIELD_SIGNED, struct task_message, task.born_ns) },
	{ FIELD("name", FIELD_CHARS, struct task_message, task.name) },
	{ 0 },
};

static const struct field former_name_fields[] = {
	{ FIELD("tid", FIELD_SIGNED, struct former_name, tid) },
	{ FIELD("until_ns", FIELD_SIGNED, struct former_name, until_ns) },
	{ FIELD("name", FIELD_CHARS, struct former_name, name) },
	{ 0 },
};

static const struct message_form task_form = { "task", task_fields };
static const struct message_form former_name_form = { "former", former_name_fields };

/* clang-format off */
#define OF_EVENT(key, type, member) { FIELD(key, FIELD_##type, struct trace_event, member) }

#define EVENT_FORM(prefix, ...) { prefix, (const struct field[]){ \
	OF_EVENT("ns", INT64, time_ns), \
	OF_EVENT("cpu", INT, cpu), \
	OF_EVENT("tid", SIGNED, tid), \
	OF_EVENT("pid", SIGNED, pid), \
	OF_EVENT("irq", FLAG, in_interrupt), \
	OF_EVENT("stack", FLAG, has_stack), \
	__VA_ARGS__ { 0 } } }

static const struct message_form event_forms[] = {
	[TRACE_HOLE] = EVENT_FORM("hole"),
	[TRACE_SWITCH] = EVENT_FORM("switch",
		OF_EVENT("name", CHARS, name),
		OF_EVENT("prio", SIGNED, prio),
		OF_EVENT("preempted", FLAG, preempted),
		OF_EVENT("uninterruptible", FLAG, uninterruptible),
		OF_EVENT("exits", FLAG, exits),
		OF_EVENT("stopped", FLAG, stopped),
		OF_EVENT("frozen", FLAG, frozen),
		OF_EVENT("place", HEX, place),
		OF_EVENT("next", SIGNED, other_tid),
		OF_EVENT("next_prio", SIGNED, other_prio),),
	[TRACE_SLEEP] = EVENT_FORM("timer",
		OF_EVENT("timer", HEX, timer),
		OF_EVENT("due_ns", SIGNED, due_ns),
		OF_EVENT("slack_ns", SIGNED, slack_ns),
		OF_EVENT("ends_sleep", FLAG, ends_sleep),),
	[TRACE_WAKING] = EVENT_FORM("waking",
		OF_EVENT("woken", SIGNED, other_tid),
		OF_EVENT("name", CHARS, name),
		OF_EVENT("prio", SIGNED, other_prio),
		OF_EVENT("last_cpu", SIGNED, other_cpu),
		OF_EVENT("new", FLAG, is_new),),
	[TRACE_ENTER] = EVENT_FORM("enter",
		OF_EVENT("name", CHARS, name),
		OF_EVENT("soft", FLAG, soft),),
	[TRACE_LEAVE] = EVENT_FORM("leave",
		OF_EVENT("name", CHARS, name),
		OF_EVENT("soft", FLAG, soft),),
	[TRACE_HANDLER] = EVENT_FORM("handler",
		OF_EVENT("function", HEX, address),
		OF_EVENT("timer", HEX, timer),
		OF_EVENT("timer_ns", SIGNED, timer_now_ns),),
	[TRACE_MIGRATE] = EVENT_FORM("migrate",
		OF_EVENT("moved", SIGNED, other_tid),
		OF_EVENT("to_cpu", SIGNED, other_cpu),),
	[TRACE_BOOST] = EVENT_FORM("boost",
		OF_EVENT("owner", SIGNED, other_tid),
		OF_EVENT("prio", SIGNED, prio),
		OF_EVENT("new_prio", SIGNED, other_prio),),
	[TRACE_NMI] = EVENT_FORM("nmi",
		OF_EVENT("function", HEX, address),
		OF_EVENT("length_ns", SIGNED, length_ns),),
	[TRACE_RESCHEDULE] = EVENT_FORM("reschedule"),
	[TRACE_IDLE] = EVENT_FORM("idle",
		OF_EVENT("state", SIGNED, idle_state),),
	[TRACE_STOP] = EVENT_FORM("stop",
		OF_EVENT("stopped", SIGNED, other_tid),),
	[TRACE_IO] = EVENT_FORM("io",
		OF_EVENT("device", SIGNED, device),
		OF_EVENT("sectors", SIGNED, sectors),),
	[TRACE_IPI] = EVENT_FORM("ipi",
		OF_EVENT("function", HEX, address),
		OF_EVENT("to_cpu", SIGNED, other_cpu),),
};
/* clang-format on */

void events_add_task(struct events *events, int tid, const struct known_task *task)
{
	struct hashmap *tasks = &events->tasks.by_tid;
	struct known_task *added;

	tasks->value_size = sizeof(*task);
	added = hashmap_entry(tasks, HASHMAP_KEY(tid));
	*added = *task;
	added->renamed_ns = 0; /* its former names are added apart */
}

static void flush(struct buffer *lines, FILE *out)
{
	fputs(buffer_string(lines), out);
	lines->length = 0;
}

void events_write(const struct events *events, FILE *out)
{
	const struct hashmap *tasks = &events->tasks.by_tid;
	struct buffer lines = { 0 };

	for (size_t id = 0; id < tasks->count; id++) {
		struct task_message message = { .task = *(struct known_task *)hashmap_value(tasks,
											    id) };

		memcpy(&message.tid, hashmap_key(tasks, id).bytes, sizeof(message.tid));
		message_append(&lines, &task_form, &message);
	}
	for (size_t i = 0; i < events->tasks.former_count; i++)
		message_append(&lines, &former_name_form, &events->tasks.former_names[i]);
	for (size_t i = 0; i < events->count; i++) {
		message_append(&lines, &event_forms[events->events[i].kind], &events->events[i]);
		if (lines.length > FLUSH_BYTES)
			flush(&lines, out);
	}
	flush(&lines, out);
	buffer_free(&lines);
}

static const char *add_event(struct events *events, const struct trace_event *event)
{
	if (event->time_ns <= 0 || event->time_ns >= CAPTURE_LATEST_NS)
		return "has no time, or one that cannot be";
	if (event->cpu < 0 || event->cpu >= CPUS_MAX || event->other_cpu < 0 ||
	    event->other_cpu >= CPUS_MAX)
		return "has no CPU, or one that cannot be";
	if (events->count && event->time_ns < events->events[events->count - 1].time_ns)
		return "is earlier than the event before it";
	*MEMORY_PUSH(events->events, events->count, events->capacity) = *event;
	return NULL;
}

const char *events_read(struct events *events, struct text line)
{
	struct task_message message = { 0 };
	struct former_name former;
	struct trace_event event;

	if (events->count + events->tasks.by_tid.count + events->tasks.former_count >=
		    2 * CAPTURE_MOST_EVENTS ||
	    events->count == CAPTURE_MOST_EVENTS)
		return "is past the limit of 3145728 events, or as many tasks";
	memset(&event, 0, sizeof(event));
	for (; event.kind < COUNT_OF(event_forms); event.kind++)
		if (message_read(line, &event_forms[event.kind], &event))
			return add_event(events, &event);
	if (message_read(line, &former_name_form, &former)) {
		task_tree_add_former_name(&events->tasks, &former);
		return NULL;
	}
	if (!message_read(line, &task_form, &message))
		return "is neither a task nor an event";
	if (message.task.born_ns < 0 || message.task.born_ns >= CAPTURE_LATEST_NS)
		return "has a time that cannot be";
	events_add_task(events, message.tid, &message.task);
	return NULL;
}

void events_free(struct events *events)
{
	free(events->events);
	task_tree_free(&events->tasks);
	*events = (struct events){ 0 };
}
