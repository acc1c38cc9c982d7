#include "ask/realtime/events.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ask/realtime/calls.h"
#include "perf/data/features.h"
#include "perf/data/formats.h"
#include "perf/data/losses.h"
#include "perf/data/trace_file.h"
#include "perf/tracing.h"

#define WITH_STACK "/call-graph=dwarf,stack-size=2048/"

/* printf keeps a large buffer on the stack, between the write and the program's own code. */
#define WITH_DEEP_STACK "/call-graph=dwarf,stack-size=12288/"

#define MOST_FIELDS 7
#define CALL_ARGUMENTS 6
#define IN_IRQ 0x08
#define IN_SOFTIRQ 0x10
#define NOT_RUNNABLE 0xff

const char *const probed_functions[PROBED_FUNCTIONS] = { "malloc", "calloc", "realloc", "free",
							 "pthread_mutex_lock" };

static const struct {
	const char *name;
	enum thread_event_kind kind;
	const char *fields[MOST_FIELDS];
} tracepoints[] = {
	{ "sys_enter", EVENT_CALL, { "id", "args" } },
	{ "sys_exit", EVENT_RETURN, { "id" } },
	{ "signal_deliver", EVENT_SIGNAL, { "sig" } },
	{ "hrtimer_start", EVENT_TIMER, { "softexpires" } },
	{ "sched_switch",
	  EVENT_SLEEP,
	  { "prev_prio", "prev_state", "next_pid", "next_comm", "prev_comm" } },
	{ "sched_waking", EVENT_WAKING, { "pid", "common_pid", "common_flags" } },
};

struct layout {
	enum thread_event_kind kind;
	int probe;
	struct format_field fields[MOST_FIELDS];
};

/* The scheduler sets timers of its own in a thread's time. */
static void plan_timers(struct record_spec *spec)
{
	struct kernel_function wakers[] = { { .name = "hrtimer_wakeup" },
					    { .name = "timerfd_tmrproc" },
					    { .name = "posix_timer_fn" } };
	struct buffer filter = { 0 };

	kallsyms_find(wakers, COUNT_OF(wakers));
	buffer_append(&filter, TEXT(BY_THREAD));
	for (size_t i = 0; wakers->start && i < COUNT_OF(wakers); i++)
		buffer_printf(&filter, "%sfunction == 0x%" PRIx64 "%s", i ? " || " : " && (",
			      wakers[i].start, i + 1 < COUNT_OF(wakers) ? "" : ")");
	record_spec_add_event(spec, "timer:hrtimer_start", buffer_string(&filter));
	buffer_free(&filter);
}

void thread_events_plan(struct record_spec *spec, const struct probe probes[PROBED_FUNCTIONS])
{
	struct buffer filter = { 0 }, writes = { 0 };

	/* perf unwinds by tables that lie in a mapping without code. */
	spec->data_mappings = true;
	buffer_append_byte(&filter, '!');
	calls_filter(CALL_HARMLESS, &filter);
	calls_filter(CALL_WRITE, &writes);
	record_spec_add_event(spec, "raw_syscalls:sys_exit", buffer_string(&filter));
	record_spec_add_event(spec, "raw_syscalls:sys_enter" WITH_DEEP_STACK,
			      buffer_string(&writes));
	buffer_printf(&filter, " && !%s", buffer_string(&writes));
	record_spec_add_event(spec, "raw_syscalls:sys_enter" WITH_STACK, buffer_string(&filter));
	record_spec_add_event(spec, "page-faults" WITH_STACK, NULL);
	record_spec_add_event(spec, "minor-faults", NULL);
	record_spec_add_event(spec, "major-faults", NULL);
	record_spec_add_event(spec, "signal:signal_deliver" WITH_STACK, NULL);
	record_spec_add_event(spec, "sched:sched_switch", NULL);
	record_spec_add_event(spec, "sched:sched_waking", NULL);
	record_spec_add_switches(spec, NULL);
	plan_timers(spec);
	for (int i = 0; i < PROBED_FUNCTIONS && probes[i].locked; i++) {
		filter.length = 0;
		buffer_printf(&filter, "%s:call*" WITH_STACK, probes[i].group);
		record_spec_add_event(spec, buffer_string(&filter), NULL);
	}
	buffer_free(&filter);
	buffer_free(&writes);
}

/* A probe is called "call_N", with the number of its group, and maybe "_1" for a second place. */
static int probe_of(struct text name, const struct probe probes[PROBED_FUNCTIONS])
{
	struct text number;

	if (!text_skip(&name, "call_"))
		return -1;
	number = text_cut(&name, '_');
	for (int i = 0; i < PROBED_FUNCTIONS; i++)
		if (probes[i].group[0] && text_is(number, strrchr(probes[i].group, '_') + 1))
			return i;
	return -1;
}

static void learn_layouts(struct text bytes, const struct probe probes[PROBED_FUNCTIONS],
			  struct hashmap *layouts)
{
	for (struct format_text format; format_next(&bytes, &format);) {
		struct layout layout = { EVENT_PROBE, .probe = probe_of(format.name, probes) };
		bool is_known = layout.probe >= 0;

		for (size_t i = 0; i < COUNT_OF(tracepoints); i++) {
			if (!text_is(format.name, tracepoints[i].name))
				continue;
			layout.kind = tracepoints[i].kind;
			is_known = true;
			for (int j = 0; tracepoints[i].fields[j]; j++)
				is_known &= format_find_field(
					format.lines, tracepoints[i].fields[j], &layout.fields[j]);
		}
		if (is_known)
			*(struct layout *)hashmap_entry(layouts, HASHMAP_KEY(format.id)) = layout;
	}
}

static void decode_switch(const struct text *fields, struct thread_event *event)
{
	struct text name = fields[4], other_name = fields[3];

	event->prio = (int16_t)format_number(fields[0]);
	event->kind = format_number(fields[1]) & NOT_RUNNABLE ? EVENT_SLEEP : EVENT_PREEMPTION;
	event->other = (int)format_number(fields[2]);
	text_copy(text_cut(&other_name, '\0'), event->other_name, sizeof(event->other_name));
	text_copy(text_cut(&name, '\0'), event->name, sizeof(event->name));
}

static void decode_fields(const struct layout *layout, struct text payload,
			  struct thread_event *event)
{
	const int argument_bytes = layout->fields[1].size / CALL_ARGUMENTS;
	struct text fields[MOST_FIELDS];

	for (int i = 0; i < MOST_FIELDS; i++)
		fields[i] = format_field_bytes(payload, layout->fields[i].offset,
					       layout->fields[i].size);
	event->kind = layout->kind;
	event->number = layout->kind == EVENT_PROBE ? layout->probe : (int)format_number(fields[0]);
	if (layout->kind == EVENT_CALL) {
		for (int i = 0; i < (int)COUNT_OF(event->arguments); i++)
			event->arguments[i] = (uint32_t)format_number(
				format_field_bytes(fields[1], i * argument_bytes, argument_bytes));
	} else if (layout->kind == EVENT_TIMER) {
		event->due_ns = format_number(fields[0]);
	} else if (layout->kind == EVENT_SLEEP) {
		decode_switch(fields, event);
	} else if (layout->kind == EVENT_WAKING && fields[2].length) {
		event->tid = event->number;
		event->pid = 0;
		event->other = (int)format_number(fields[1]);
		event->in_irq = fields[2].bytes[0] & IN_IRQ;
		event->in_softirq = fields[2].bytes[0] & IN_SOFTIRQ;
	}
}

static bool decode_sample(const struct datafile *file, const struct hashmap *layouts,
			  const struct record *record, struct thread_event *event)
{
	const int software = datafile_software_event(file, record);
	const struct text payload = datafile_payload(record);
	uint16_t short_id;
	uint32_t index;
	int id;

	event->place = record->sample_type & PERF_SAMPLE_STACK_USER ? trace_file_place(record) : 0;
	event->kind = software == PERF_COUNT_SW_PAGE_FAULTS ? EVENT_FAULT : EVENT_FAULT_END;
	event->number = software == PERF_COUNT_SW_PAGE_FAULTS_MAJ;
	if (software >= 0 || payload.length < sizeof(short_id))
		return software >= 0;
	memcpy(&short_id, payload.bytes, sizeof(short_id));
	id = short_id;
	index = hashmap_find(layouts, HASHMAP_KEY(id));
	if (index != HASHMAP_ABSENT)
		decode_fields(hashmap_value(layouts, index), payload, event);
	return index != HASHMAP_ABSENT;
}

static bool decode_record(const struct record *record, struct thread_event *event)
{
	struct task_event task;

	if (record->header.type == PERF_RECORD_FORK && trace_file_decode_task(record, &task)) {
		event->kind = EVENT_FORK;
		event->tid = task.parent_tid;
		event->number = task.pid == task.parent_pid;
		return true;
	}
	event->kind = record->header.type == PERF_RECORD_EXIT ? EVENT_EXIT : EVENT_RESUME;
	return record->header.type == PERF_RECORD_EXIT ||
	       (record->header.type == PERF_RECORD_SWITCH &&
		!(record->header.misc & PERF_RECORD_MISC_SWITCH_OUT));
}

static int by_thread_and_time(const void *left, const void *right)
{
	const struct thread_event *a = left, *b = right;

	return (a->tid > b->tid) - (a->tid < b->tid) ?:
		       (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

int thread_events_read(const char *path, const struct probe probes[PROBED_FUNCTIONS],
		       struct thread_events *events, struct error *error)
{
	struct hashmap layouts = HASHMAP_OF(struct layout);
	struct losses losses = { 0 };
	struct datafile file;
	struct record record;

	if (datafile_open(&file, path, error) < 0)
		return -1;
	learn_layouts(datafile_feature(&file, FEATURE_TRACING_DATA), probes, &layouts);
	for (size_t offset = 0; datafile_next(&file, &offset, &record);) {
		struct thread_event event = { record.time_ns, .cpu = record.cpu };
		int32_t ids[2];

		memcpy(ids, &record.task, sizeof(ids));
		event.pid = ids[0];
		event.tid = ids[1];
		losses_add_record(&losses, &record);
		if (record.time_ns > 0 && (record.header.type == PERF_RECORD_SAMPLE ?
						   decode_sample(&file, &layouts, &record, &event) :
						   decode_record(&record, &event)))
			*MEMORY_PUSH(events->all, events->count, events->capacity) = event;
	}
	if (events->count)
		qsort(events->all, events->count, sizeof(*events->all), by_thread_and_time);
	events->lost = losses_total(&losses);
	hashmap_free(&layouts);
	datafile_close(&file);
	return 0;
}
