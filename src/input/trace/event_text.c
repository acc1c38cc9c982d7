#include "input/trace/event_text.h"

#include <stdio.h>
#include <sys/param.h>

#include "sys/memory.h"

#define ARROW " ==> "

struct task_text {
	struct text name;
	int tid;
	int prio;
};

/* Cuts the text at the last place that has the key, and gives what follows the key there. */
static bool cut_last(struct text *text, const char *key, struct text *value)
{
	const size_t length = strlen(key);

	for (size_t at = text->length; at >= length; at--) {
		if (text->bytes[at - 1] != key[length - 1] ||
		    memcmp(text->bytes + at - length, key, length) != 0)
			continue;
		*value = text_from(*text, at);
		text->length = at - length;
		return true;
	}
	return false;
}

/* Fields are taken from the end, so that a name at the start can look like any of them. */
static bool cut_word(struct text *text, const char *key, struct text *word)
{
	struct text rest;

	if (!cut_last(text, key, &rest))
		return false;
	*word = text_word(&rest);
	return true;
}

static bool cut_int(struct text *text, const char *key, int *number)
{
	struct text word;

	return cut_word(text, key, &word) && text_to_int(word, number);
}

static bool find_int64(struct text text, const char *key, int64_t *number)
{
	struct text word;

	return cut_word(&text, key, &word) && text_to_int64(word, number);
}

static bool is_prio(int prio)
{
	return prio >= -1 && prio < PRIO_UNKNOWN;
}

static bool cut_last_int(struct text *text, const char *key, int *number)
{
	struct text rest;

	return cut_last(text, key, &rest) && text_to_int(rest, number);
}

/* "comm=NAME pid=1 prio=2", with those three keys; or without keys, "NAME:1 [2]". */
static bool read_task(struct text text, const char *const *keys, struct task_text *task)
{
	bool is_read;

	if (keys) {
		is_read = cut_last_int(&text, keys[2], &task->prio) &&
			  cut_last_int(&text, keys[1], &task->tid) && text_skip(&text, keys[0]);
	} else {
		is_read = text_ends_with(text, "]");
		text.length -= is_read;
		is_read = is_read && cut_last_int(&text, " [", &task->prio) &&
			  cut_last_int(&text, ":", &task->tid);
	}
	task->name = text;
	return is_read && task->tid >= 0 && is_prio(task->prio);
}

/* "R+", "D|K"; or as a number, from kernels and tools that cannot spell it. */
static void read_state(struct text state, struct trace_event *event)
{
	const char letter = (char)(state.length ? state.bytes[0] : 'S');

	event->preempted = letter == 'R' || text_is(state, "0");
	event->uninterruptible = letter == 'D';
	event->stopped = letter == 'T' || letter == 't';
	event->exits = letter == 'X' || letter == 'Z' || letter == 'x';
}

static bool read_switch_at(struct text before, struct text after, struct trace_event *event,
			   struct event_names *names)
{
	static const char *const prev_keys[] = { "prev_comm=", " prev_pid=", " prev_prio=" };
	static const char *const next_keys[] = { "next_comm=", " next_pid=", " next_prio=" };
	struct task_text prev, next;
	struct text state;
	bool has_keys;

	if (!cut_word(&before, " ", &state))
		return false;
	has_keys = text_skip(&state, "prev_state=");
	if (!read_task(before, has_keys ? prev_keys : NULL, &prev) ||
	    !read_task(after, has_keys ? next_keys : NULL, &next) ||
	    (event->tid > 0 && prev.tid != event->tid))
		return false;
	read_state(state, event);
	text_copy(prev.name, event->name, sizeof(event->name));
	event->tid = prev.tid;
	event->prio = (int16_t)prev.prio;
	event->other_tid = next.tid;
	event->other_prio = (int16_t)next.prio;
	names->other = next.name;
	return true;
}

/* Either name may have an arrow of its own. */
static bool decode_switch(struct text payload, struct trace_event *event, struct event_names *names)
{
	struct text before = payload, after;

	for (int tries = 0; tries < 8 && cut_last(&before, ARROW, &after); tries++)
		if (read_switch_at(before, text_between(after.bytes, text_end(payload)), event,
				   names))
			return true;
	return false;
}

static bool set_other_cpu(struct trace_event *event, int cpu)
{
	event->other_cpu = (int16_t)cpu;
	return cpu >= 0 && cpu < CPUS_MAX;
}

static bool decode_waking(struct text payload, struct trace_event *event, struct event_names *names)
{
	static const char *const keys[] = { "comm=", " pid=", " prio=" };
	struct task_text task;
	struct text words = payload;
	int cpu;
	const bool has_keys = cut_last_int(&words, " target_cpu=", &cpu);

	if (!has_keys && !cut_last_int(&payload, " CPU:", &cpu))
		return false;
	words = has_keys ? words : payload;
	words.length -= text_ends_with(words, " success=1") ? strlen(" success=1") : 0;
	if (!read_task(words, has_keys ? keys : NULL, &task))
		return false;
	text_copy(task.name, event->name, sizeof(event->name));
	event->other_tid = task.tid;
	event->other_prio = (int16_t)task.prio;
	names->other = task.name;
	return set_other_cpu(event, cpu);
}

static bool decode_migration(struct text payload, struct trace_event *event,
			     struct event_names *names)
{
	int cpu;

	(void)names;
	return cut_int(&payload, " dest_cpu=", &cpu) &&
	       cut_int(&payload, " pid=", &event->other_tid) && set_other_cpu(event, cpu);
}

static bool decode_boost(struct text payload, struct trace_event *event, struct event_names *names)
{
	int from, to;

	(void)names;
	if (!cut_int(&payload, " newprio=", &to) || !cut_int(&payload, " oldprio=", &from))
		return false;
	event->prio = (int16_t)from;
	event->other_prio = (int16_t)to;
	return cut_int(&payload, " pid=", &event->other_tid) && is_prio(from) && is_prio(to);
}

/* ftrace hashes the address, and prints it without "0x". */
static bool read_timer(struct text payload, struct trace_event *event, struct event_names *names)
{
	struct text rest = payload, address, function;

	if (cut_word(&rest, " function=", &function) && !text_starts_with(function, "0x"))
		names->function = text_cut(&function, '/');
	if (!cut_word(&payload, "hrtimer=", &address))
		return false;
	text_skip(&address, "0x");
	return text_to_hex(address, &event->timer);
}

static bool decode_sleep(struct text payload, struct trace_event *event, struct event_names *names)
{
	int64_t latest_ns;

	if (!find_int64(payload, " softexpires=", &event->due_ns) ||
	    !find_int64(payload, " expires=", &latest_ns) || event->due_ns < 0 || latest_ns < 0)
		return false;
	event->slack_ns = latest_ns - event->due_ns;
	return read_timer(payload, event, names);
}

static bool decode_expiry(struct text payload, struct trace_event *event, struct event_names *names)
{
	return find_int64(payload, " now=", &event->timer_now_ns) &&
	       read_timer(payload, event, names);
}

static bool decode_irq(struct text payload, struct trace_event *event, struct event_names *names)
{
	struct text number = text_word(&payload);

	(void)names;
	payload = text_trim(payload);
	text_skip(&payload, "name=");
	if (!text_skip(&number, "irq=") || number.length > sizeof("99999"))
		return false;
	payload.length = MIN(payload.length, TRACE_NAME_BYTES - sizeof("999999 ()"));
	snprintf(event->name, sizeof(event->name), "%.*s (%.*s)", TEXT_ARGS(number),
		 TEXT_ARGS(payload));
	return true;
}

static bool decode_softirq(struct text payload, struct trace_event *event,
			   struct event_names *names)
{
	struct text action;

	(void)names;
	event->soft = true;
	if (!cut_word(&payload, "[action=", &action))
		return false;
	text_copy(text_cut(&action, ']'), event->name, sizeof(event->name));
	return true;
}

static const struct {
	const char *name;
	enum trace_kind kind;
	bool (*decode)(struct text payload, struct trace_event *event, struct event_names *names);
} decoders[] = {
	{ "sched_switch", TRACE_SWITCH, decode_switch },
	{ "sched_waking", TRACE_WAKING, decode_waking },
	{ "sched_wakeup", TRACE_WAKING, decode_waking },
	{ "sched_wakeup_new", TRACE_WAKING, decode_waking },
	{ "sched_migrate_task", TRACE_MIGRATE, decode_migration },
	{ "sched_pi_setprio", TRACE_BOOST, decode_boost },
	{ "hrtimer_start", TRACE_SLEEP, decode_sleep },
	{ "hrtimer_expire_entry", TRACE_HANDLER, decode_expiry },
	{ "irq_handler_entry", TRACE_ENTER, decode_irq },
	{ "irq_handler_exit", TRACE_LEAVE, decode_irq },
	{ "softirq_entry", TRACE_ENTER, decode_softirq },
	{ "softirq_exit", TRACE_LEAVE, decode_softirq },
};

/* "local_timer_entry: vector=236" */
static enum event_outcome decode_vector(struct text name, struct text payload,
					struct trace_event *event)
{
	struct text ending;

	if (!text_starts_with(payload, "vector=") || !cut_last(&name, "_", &ending) ||
	    (!text_is(ending, "entry") && !text_is(ending, "exit")))
		return EVENT_OF_NO_USE;
	event->kind = text_is(ending, "entry") ? TRACE_ENTER : TRACE_LEAVE;
	text_copy(name, event->name, sizeof(event->name));
	if (!text_is(name, "reschedule"))
		return EVENT_READ;
	event->kind = TRACE_RESCHEDULE;
	return text_is(ending, "entry") ? EVENT_READ : EVENT_OF_NO_USE;
}

enum event_outcome event_text_decode(struct text name, struct text payload,
				     struct trace_event *event, struct event_names *names)
{
	*names = (struct event_names){ TEXT(""), TEXT("") };
	for (size_t i = 0; i < COUNT_OF(decoders); i++) {
		if (!text_is(name, decoders[i].name))
			continue;
		event->kind = decoders[i].kind;
		event->is_new = text_is(name, "sched_wakeup_new");
		event->is_enqueued = text_is(name, "sched_wakeup");
		return decoders[i].decode(text_trim(payload), event, names) ? EVENT_READ :
									      EVENT_UNREADABLE;
	}
	return decode_vector(name, text_trim(payload), event);
}
