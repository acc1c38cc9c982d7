#include "perf/data/tracepoints.h"

#include <signal.h>
#include <stdio.h>
#include <sys/param.h>

#include "perf/data/formats.h"
#include "perf/waiting_calls.h"
#include "sys/memory.h"

#define MOST_FIELDS 5

/* Every payload starts with its 16-bit id, two bytes of flags, and the current thread. */
#define COMMON_BYTES 8
#define COMMON_FLAGS_OFFSET 2
#define COMMON_PID_OFFSET 4

/* The bits of prev_state that mean a sleep or an end. A higher one means preempted. */
#define NOT_RUNNABLE 0xff
#define UNINTERRUPTIBLE 0x02
#define STOPPED_OR_TRACED 0x0c
#define DEAD_OR_ZOMBIE 0x30

#define CALL_ARGUMENTS 6

struct field_place {
	int offset, size;
};

struct format {
	const struct decoder *decoder;
	char name[TRACE_NAME_BYTES]; /* without _entry or _exit */
	struct field_place fields[MOST_FIELDS];
};

/* A payload with its format. */
struct raw {
	struct text bytes;
	const struct format *format;
	const struct kernel_function *functions;
};

struct decoder {
	const char *name; /* or from a '*' on, how it ends */
	enum trace_kind kind;
	bool (*decode)(const struct raw *raw, struct trace_event *event);
	const char *fields[MOST_FIELDS];
};

static struct text field_bytes(const struct raw *raw, int field)
{
	const struct field_place *place = &raw->format->fields[field];

	return format_field_bytes(raw->bytes, place->offset, place->size);
}

static int64_t number(const struct raw *raw, int field)
{
	return format_number(field_bytes(raw, field));
}

/* In place; or, if the field is one word, where that word says. */
static struct text string(const struct raw *raw, int field)
{
	struct text bytes = field_bytes(raw, field);
	uint32_t place = (uint32_t)number(raw, field);

	if (bytes.length == sizeof(place))
		bytes = format_field_bytes(raw->bytes, (int)(place & UINT16_MAX),
					   (int)(place >> 16));
	return text_cut(&bytes, '\0');
}

static bool decode_switch(const struct raw *raw, struct trace_event *event)
{
	text_copy(string(raw, 0), event->name, sizeof(event->name));
	event->prio = (int16_t)number(raw, 1);
	event->preempted = !(number(raw, 2) & NOT_RUNNABLE);
	event->uninterruptible = number(raw, 2) & UNINTERRUPTIBLE;
	event->exits = number(raw, 2) & DEAD_OR_ZOMBIE;
	event->stopped = number(raw, 2) & STOPPED_OR_TRACED;
	event->other_tid = (int)number(raw, 3);
	event->other_prio = (int16_t)number(raw, 4);
	return true;
}

static bool decode_waking(const struct raw *raw, struct trace_event *event)
{
	event->other_tid = (int)number(raw, 0);
	event->other_prio = (int16_t)number(raw, 1);
	event->other_cpu = (int16_t)number(raw, 2);
	text_copy(string(raw, 3), event->name, sizeof(event->name));
	return true;
}

static bool decode_first_waking(const struct raw *raw, struct trace_event *event)
{
	event->is_new = true;
	return decode_waking(raw, event);
}

static bool decode_wakeup(const struct raw *raw, struct trace_event *event)
{
	event->is_enqueued = true;
	return decode_waking(raw, event);
}

static bool decode_migration(const struct raw *raw, struct trace_event *event)
{
	event->other_tid = (int)number(raw, 0);
	event->other_cpu = (int16_t)number(raw, 1);
	return true;
}

static bool decode_boost(const struct raw *raw, struct trace_event *event)
{
	event->other_tid = (int)number(raw, 0);
	event->prio = (int16_t)number(raw, 1);
	event->other_prio = (int16_t)number(raw, 2);
	return true;
}

static uint64_t address(const struct raw *raw, int field)
{
	uint64_t value = (uint64_t)number(raw, field);

	return raw->format->fields[field].size == sizeof(uint32_t) ? value & UINT32_MAX : value;
}

static bool decode_sleep(const struct raw *raw, struct trace_event *event)
{
	uint64_t wakeup = raw->functions[KERNEL_HRTIMER_WAKEUP].start;

	event->ends_sleep = wakeup && address(raw, 3) == wakeup;
	event->due_ns = number(raw, 0);
	event->slack_ns = (int64_t)((uint64_t)number(raw, 1) - (uint64_t)event->due_ns);
	event->timer = (uint64_t)number(raw, 2);
	return true;
}

static bool decode_handler(const struct raw *raw, struct trace_event *event)
{
	event->address = address(raw, 0);
	return true;
}

static bool decode_nmi(const struct raw *raw, struct trace_event *event)
{
	event->length_ns = number(raw, 1);
	return decode_handler(raw, event);
}

static bool decode_ipi(const struct raw *raw, struct trace_event *event)
{
	event->other_cpu = (int16_t)number(raw, 1);
	return decode_handler(raw, event);
}

static bool decode_nothing(const struct raw *raw, struct trace_event *event)
{
	(void)raw, (void)event;
	return true;
}

/* A state of -1 means that the CPU leaves it. */
static bool decode_idle(const struct raw *raw, struct trace_event *event)
{
	event->idle_state = (int)number(raw, 0);
	return event->idle_state > 0;
}

static bool decode_signal(const struct raw *raw, struct trace_event *event)
{
	int64_t signal = number(raw, 1);

	event->other_tid = (int)number(raw, 0);
	return signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

static bool decode_io(const struct raw *raw, struct trace_event *event)
{
	event->device = (int)number(raw, 0);
	event->sectors = (int)number(raw, 1);
	return true;
}

static bool decode_expiry(const struct raw *raw, struct trace_event *event)
{
	event->timer = (uint64_t)number(raw, 1);
	event->timer_now_ns = number(raw, 2);
	return decode_handler(raw, event);
}

static bool decode_call(const struct raw *raw, struct trace_event *event)
{
	const struct text arguments = field_bytes(raw, 1);
	uint64_t first = 0;

	memcpy(&first, arguments.bytes, MIN(arguments.length / CALL_ARGUMENTS, sizeof(first)));
	event->call = (first << 16 ^ (uint64_t)number(raw, 0)) + 1;
	for (size_t i = 0; i < COUNT_OF(polling_calls); i++)
		event->polls |= number(raw, 0) == polling_calls[i];
	return true;
}

static bool decode_irq(const struct raw *raw, struct trace_event *event)
{
	snprintf(event->name, sizeof(event->name), "%d (%.*s)", (int)number(raw, 0),
		 TEXT_ARGS(format_field_bytes(string(raw, 1), 0,
					      TRACE_NAME_BYTES - sizeof("99999 ()"))));
	return true;
}

static bool decode_softirq(const struct raw *raw, struct trace_event *event)
{
	static const char *const names[] = { "HI",	 "TIMER",   "NET_TX", "NET_RX",	 "BLOCK",
					     "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };
	uint64_t vector = (uint64_t)number(raw, 0);

	event->soft = true;
	text_copy(text_of(vector < COUNT_OF(names) ? names[vector] : "unknown"), event->name,
		  sizeof(event->name));
	return true;
}

static bool decode_vector(const struct raw *raw, struct trace_event *event)
{
	memcpy(event->name, raw->format->name, sizeof(event->name));
	return true;
}

/* The first that has the name, and whose fields are all there. */
static const struct decoder decoders[] = {
	{ "sched_switch",
	  TRACE_SWITCH,
	  decode_switch,
	  { "prev_comm", "prev_prio", "prev_state", "next_pid", "next_prio" } },
	{ "sched_waking", TRACE_WAKING, decode_waking, { "pid", "prio", "target_cpu", "comm" } },
	{ "sched_wakeup", TRACE_WAKING, decode_wakeup, { "pid", "prio", "target_cpu", "comm" } },
	{ "sched_wakeup_new",
	  TRACE_WAKING,
	  decode_first_waking,
	  { "pid", "prio", "target_cpu", "comm" } },
	{ "sched_migrate_task", TRACE_MIGRATE, decode_migration, { "pid", "dest_cpu" } },
	{ "sched_pi_setprio", TRACE_BOOST, decode_boost, { "pid", "oldprio", "newprio" } },
	{ "hrtimer_start",
	  TRACE_SLEEP,
	  decode_sleep,
	  { "softexpires", "expires", "hrtimer", "function" } },
	{ "hrtimer_expire_entry", TRACE_HANDLER, decode_expiry, { "function", "hrtimer", "now" } },
	{ "sys_enter", TRACE_CALL, decode_call, { "id", "args" } },
	{ "csd_function_entry", TRACE_HANDLER, decode_handler, { "func" } },
	{ "csd_queue_cpu", TRACE_IPI, decode_ipi, { "func", "cpu" } },
	{ "nmi_handler", TRACE_NMI, decode_nmi, { "handler", "delta_ns" } },
	{ "reschedule_entry", TRACE_RESCHEDULE, decode_nothing, { "vector" } },
	{ "cpu_idle", TRACE_IDLE, decode_idle, { "state" } },
	{ "signal_generate", TRACE_STOP, decode_signal, { "pid", "sig" } },
	{ "block_bio_queue", TRACE_IO, decode_io, { "dev", "nr_sector" } },
	{ "irq_handler_entry", TRACE_ENTER, decode_irq, { "irq", "name" } },
	{ "irq_handler_exit", TRACE_LEAVE, decode_vector, { "irq" } },
	{ "softirq_entry", TRACE_ENTER, decode_softirq, { "vec" } },
	{ "softirq_exit", TRACE_LEAVE, decode_softirq, { "vec" } },
	{ "*_entry", TRACE_ENTER, decode_vector, { "vector" } },
	{ "*_exit", TRACE_LEAVE, decode_vector, { "vector" } },
};

static bool find_field(struct text lines, const char *wanted, struct field_place *place)
{
	struct format_field field;

	if (!format_find_field(lines, wanted, &field))
		return false;
	*place = (struct field_place){ field.offset, field.size };
	return true;
}

static bool fits(const struct decoder *decoder, struct text name, struct text lines,
		 struct format *format)
{
	bool by_ending = decoder->name[0] == '*';

	if (by_ending ? !text_ends_with(name, decoder->name + 1) : !text_is(name, decoder->name))
		return false;
	for (int field = 0; field < MOST_FIELDS && decoder->fields[field]; field++)
		if (!find_field(lines, decoder->fields[field], &format->fields[field]))
			return false;
	name.length -= by_ending ? strlen(decoder->name + 1) : 0;
	text_copy(name, format->name, sizeof(format->name));
	format->decoder = decoder;
	return true;
}

void tracepoints_learn(struct tracepoints *tracepoints, struct text bytes)
{
	tracepoints->by_id.value_size = sizeof(struct format);
	for (struct format_text text; format_next(&bytes, &text);) {
		struct format format = { 0 };

		for (size_t i = 0; i < COUNT_OF(decoders) && !format.decoder; i++)
			if (fits(&decoders[i], text.name, text.lines, &format))
				*(struct format *)hashmap_entry(&tracepoints->by_id,
								HASHMAP_KEY(text.id)) = format;
	}
}

bool tracepoints_have(const struct tracepoints *tracepoints, enum trace_kind kind)
{
	for (size_t id = 0; id < tracepoints->by_id.count; id++)
		if (((const struct format *)hashmap_value(&tracepoints->by_id, id))
			    ->decoder->kind == kind)
			return true;
	return false;
}

void tracepoints_learn_kernel(struct tracepoints *tracepoints)
{
	tracepoints->functions[KERNEL_GET_SIGNAL].name = "get_signal";
	tracepoints->functions[KERNEL_HRTIMER_WAKEUP].name = "hrtimer_wakeup";
	kallsyms_find(tracepoints->functions, KERNEL_FUNCTIONS);
}

bool tracepoints_decode(const struct tracepoints *tracepoints, struct text payload,
			struct trace_event *event)
{
	struct raw raw = { .bytes = payload, .functions = tracepoints->functions };
	uint16_t short_id;
	uint32_t index;
	int id;

	if (payload.length < COMMON_BYTES)
		return false;
	memcpy(&event->tid, payload.bytes + COMMON_PID_OFFSET, sizeof(event->tid));
	event->in_interrupt = payload.bytes[COMMON_FLAGS_OFFSET] & TRACEPOINT_IN_INTERRUPT;
	memcpy(&short_id, payload.bytes, sizeof(short_id));
	id = short_id;
	index = hashmap_find(&tracepoints->by_id, HASHMAP_KEY(id));
	if (index == HASHMAP_ABSENT)
		return false;
	raw.format = hashmap_value(&tracepoints->by_id, index);
	event->kind = raw.format->decoder->kind;
	return raw.format->decoder->decode(&raw, event);
}

void tracepoints_free(struct tracepoints *tracepoints)
{
	hashmap_free(&tracepoints->by_id);
}
