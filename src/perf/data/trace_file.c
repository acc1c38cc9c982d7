#include "perf/data/trace_file.h"

#include <stdlib.h>

#include "perf/data/features.h"
#include "perf/data/losses.h"
#include "sys/clock.h"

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
	if (record->header.type == PERF_RECORD_SAMPLE)
		return tracepoints_decode(tracepoints, datafile_payload(record), event);

	/* perf's summary has no time. What it adds was lost after the last event. */
	return losses_told_by(record) && record->time_ns;
}

static int by_cpu_and_time(const void *left, const void *right)
{
	const struct trace_event *a = left, *b = right;

	return a->cpu != b->cpu ? a->cpu - b->cpu : trace_event_by_time(a, b);
}

int trace_file_read(const char *path, struct trace_events *trace, struct error *error)
{
	struct tracepoints tracepoints = { 0 };
	size_t first = trace->count;
	struct trace_event event;
	struct datafile file;
	struct record record;

	if (datafile_open(&file, path, error) < 0)
		return -1;
	tracepoints_learn(&tracepoints, datafile_features(&file));
	FOR_EACH_CPU (cpu, &trace->cpus)
		if (!first || !trace->streamed)
			*MEMORY_PUSH(trace->events, trace->count, trace->capacity) =
				(struct trace_event){ .kind = TRACE_HOLE, .cpu = cpu };
	for (size_t offset = 0;
	     datafile_next(&file, &offset, &record) && trace->count < TRACE_MOST_EVENTS;)
		if (record.time_ns >= trace->from_ns && record.time_ns <= trace->until_ns &&
		    cpus_has(&trace->cpus, record.cpu) &&
		    trace_file_decode(&tracepoints, &record, &event))
			*MEMORY_PUSH(trace->events, trace->count, trace->capacity) = event;

	/* A ring that is overwritten is read from its newest record back. */
	if (trace->count > first)
		qsort(trace->events + first, trace->count - first, sizeof(event), by_cpu_and_time);
	tracepoints_free(&tracepoints);
	datafile_close(&file);
	return 0;
}

static bool decode_task(const struct record *record, struct task_event *event)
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

int trace_file_read_tasks(const char *path, int64_t until_ns, const struct sink *sink,
			  struct error *error)
{
	struct task_event event;
	struct datafile file;
	struct record record;

	if (datafile_open(&file, path, error) < 0)
		return -1;
	for (size_t offset = 0; datafile_next(&file, &offset, &record);)
		if (record.time_ns <= until_ns && decode_task(&record, &event))
			sink->task(sink->state, &event, error);
	datafile_close(&file);
	return 0;
}

int64_t trace_file_busiest_rate(const char *path, int64_t end_ns, int *busiest)
{
	struct cpu_count {
		int64_t events, span_ns;
	} * counts;
	int64_t highest = 0;
	struct datafile file;
	struct record record;
	struct error ignored;

	if (datafile_open(&file, path, &ignored) < 0)
		return -1;
	counts = memory_alloc(CPUS_MAX, sizeof(*counts));
	for (size_t offset = 0; datafile_next(&file, &offset, &record);) {
		int64_t age_ns = end_ns - MAX(record.time_ns, 0);

		if (record.header.type != PERF_RECORD_SAMPLE || record.cpu < 0 ||
		    record.cpu >= CPUS_MAX)
			continue;
		if (age_ns <= SECOND_NS)
			counts[record.cpu].events +=
				record.sample_type & PERF_SAMPLE_CALLCHAIN ? TRACE_STACK_COST : 1;
		counts[record.cpu].span_ns =
			MAX(counts[record.cpu].span_ns, MIN(age_ns, SECOND_NS));
	}
	for (int cpu = 0; cpu < CPUS_MAX; cpu++) {
		int64_t rate =
			counts[cpu].events * SECOND_NS / MAX(counts[cpu].span_ns, SECOND_NS / 10);

		if (rate > highest) {
			highest = rate;
			*busiest = cpu;
		}
	}
	free(counts);
	datafile_close(&file);
	return highest;
}
