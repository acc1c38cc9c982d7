#include "perf/data/trace_file.h"

#include <stdlib.h>
#include <sys/param.h>

#include "perf/data/features.h"
#include "perf/data/losses.h"
#include "sys/memory.h"
#include "sys/sorted.h"

/* For dwarf, perf asks for every register from the first to these. */
#if defined(__x86_64__) || defined(__i386__)
enum { SP_REGISTER = 7, IP_REGISTER = 8 };
#elif defined(__aarch64__)
enum { SP_REGISTER = 31, IP_REGISTER = 32 };
#elif defined(__arm__)
enum { SP_REGISTER = 13, IP_REGISTER = 15 };
#elif defined(__powerpc__)
enum { SP_REGISTER = 1, IP_REGISTER = 32 };
#elif defined(__s390__)
enum { SP_REGISTER = 15, IP_REGISTER = 33 };
#elif defined(__riscv)
enum { SP_REGISTER = 2, IP_REGISTER = 0 };
#elif defined(__loongarch__)
enum { SP_REGISTER = 3, IP_REGISTER = 0 };
#else
enum { SP_REGISTER = UINT16_MAX, IP_REGISTER = UINT16_MAX };
#endif

static uint64_t hash_of_register(const struct record *record, size_t index)
{
	return datafile_user_register(record, index) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

uint64_t trace_file_place(const struct record *record)
{
	return hash_of_register(record, IP_REGISTER) << 32 | hash_of_register(record, SP_REGISTER) |
	       1;
}

/* A frozen thread's state is that of any sleep, and a killed one's that of any exit. */
static void read_switch_stack(const struct tracepoints *tracepoints, const struct record *record,
			      struct trace_event *event)
{
	const struct kernel_function *signals = &tracepoints->functions[KERNEL_GET_SIGNAL];

	event->place = trace_file_place(record);
	if (event->preempted || event->stopped ||
	    !datafile_chain_has(record, signals->start, signals->end))
		return;
	event->killed = event->exits;
	event->stopped = event->frozen = !event->exits;
	event->uninterruptible = false;
}

/* The pid is the first half of the word, in the machine's own order. */
static int pid_of(const struct record *record)
{
	int32_t pid;

	memcpy(&pid, &record->task, sizeof(pid));
	return pid;
}

bool trace_file_decode(const struct tracepoints *tracepoints, const struct record *record,
		       struct trace_event *event)
{
	*event = (struct trace_event){ record->time_ns, TRACE_HOLE, record->cpu,
				       .pid = pid_of(record),
				       .has_stack = record->sample_type & PERF_SAMPLE_CALLCHAIN };

	/* perf's summary has no time. What it adds was lost after the last event. */
	if (record->header.type != PERF_RECORD_SAMPLE)
		return losses_told_by(record) && record->time_ns;
	if (!tracepoints_decode(tracepoints, datafile_payload(record), event))
		return false;
	if (event->kind == TRACE_SWITCH && event->has_stack)
		read_switch_stack(tracepoints, record, event);
	return true;
}

static bool is_wanted(const struct trace_events *trace, int64_t time_ns)
{
	size_t begun = sorted_count_up_to(trace->ranges, trace->range_count, sizeof(*trace->ranges),
					  (uint64_t)MAX(time_ns, 0));

	return begun && time_ns <= trace->ranges[begun - 1].until_ns;
}

int trace_file_read(const char *path, struct trace_events *trace, struct error *error)
{
	struct tracepoints tracepoints = { 0 };
	cpu_set_t with_gap = trace->cpus;
	struct trace_event event;
	struct datafile file;
	struct record record;

	trace->count = 0;
	if (datafile_open(&file, path, error) < 0)
		return -1;
	tracepoints_learn(&tracepoints, datafile_features(&file));
	trace->has_nmis = tracepoints_have(&tracepoints, TRACE_NMI);
	if (trace->is_of_this_kernel)
		tracepoints_learn_kernel(&tracepoints);
	for (size_t offset = 0;
	     trace->count < trace->most && datafile_next(&file, &offset, &record);) {
		if (record.time_ns <= 0 || !cpus_has(&trace->cpus, record.cpu))
			continue;
		if (!is_wanted(trace, record.time_ns)) {
			cpus_add(&with_gap, record.cpu);
		} else if (trace_file_decode(&tracepoints, &record, &event) &&
			   event.kind != TRACE_CALL) {
			if (cpus_has(&with_gap, event.cpu))
				*MEMORY_PUSH(trace->events, trace->count, trace->capacity) =
					(struct trace_event){ event.time_ns, TRACE_HOLE,
							      .cpu = event.cpu };
			CPU_CLR((size_t)event.cpu, &with_gap);
			*MEMORY_PUSH(trace->events, trace->count, trace->capacity) = event;
		}
	}
	if (trace->count)
		qsort(trace->events, trace->count, sizeof(event), trace_event_by_time);
	tracepoints_free(&tracepoints);
	datafile_close(&file);
	return 0;
}

bool trace_file_decode_task(const struct record *record, struct task_event *event)
{
	bool is_fork = record->header.type == PERF_RECORD_FORK;
	size_t id_bytes = (is_fork ? 4 : 2) * sizeof(int32_t);
	struct text name;
	int32_t ids[4];

	if ((!is_fork && record->header.type != PERF_RECORD_COMM) || record->body.length < id_bytes)
		return false;
	memcpy(ids, record->body.bytes, id_bytes);
	name = text_from(record->body, id_bytes);
	if (is_fork)
		*event = (struct task_event){ TASK_FORK,     record->time_ns,
					      .pid = ids[0], .parent_pid = ids[1],
					      .tid = ids[2], .parent_tid = ids[3] };
	else
		*event = (struct task_event){ TASK_RENAME, record->time_ns, .pid = ids[0],
					      .tid = ids[1], .name = text_cut(&name, '\0') };
	return true;
}

struct task_record {
	struct task_event event;
	size_t offset;
};

static int by_time_and_offset(const void *left, const void *right)
{
	const struct task_record *a = left, *b = right;

	if (a->event.time_ns != b->event.time_ns)
		return a->event.time_ns < b->event.time_ns ? -1 : 1;
	return (a->offset > b->offset) - (a->offset < b->offset);
}

int trace_file_read_tasks(const char *path, int64_t until_ns, const struct sink *sink,
			  struct error *error)
{
	struct task_record *records = NULL, next = { .offset = 0 };
	size_t count = 0, capacity = 0;
	struct datafile file;
	struct record record;

	if (datafile_open(&file, path, error) < 0)
		return -1;
	while (datafile_next(&file, &next.offset, &record))
		if (record.time_ns <= until_ns && trace_file_decode_task(&record, &next.event))
			*MEMORY_PUSH(records, count, capacity) = next;
	if (count)
		qsort(records, count, sizeof(*records), by_time_and_offset);
	for (size_t i = 0; i < count; i++)
		sink->task(sink->state, &records[i].event, error);
	free(records);
	datafile_close(&file);
	return 0;
}
