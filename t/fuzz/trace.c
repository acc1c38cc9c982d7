/*
 * A libFuzzer target for the file of the tracing perf: finished, and as it is followed.
 */
#include "input_file.h"
#include "perf/data/trace_tail.h"
#include "sys/clock.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int ignore_task(void *state, const struct task_event *event, struct error *error)
{
	(void)state, (void)event, (void)error;
	return 0;
}

static void ignore_event(void *context, const struct trace_event *event)
{
	(void)context, (void)event;
}

static void follow(const char *path, struct text bytes)
{
	struct trace_tail tail = { .visit = ignore_event };

	tracepoints_learn(&tail.tracepoints, bytes);
	trace_tail_read(&tail, path);
	if (tail.is_open)
		close(tail.fd);
	tracepoints_free(&tail.tracepoints);
	datafile_close(&tail.layout);
	buffer_free(&tail.bytes);
	free(tail.waiting.events);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = input_file(data, size);
	struct trace_events trace = { .until_ns = NEVER_NS };
	struct error error;
	int cpu;

	cpus_add(&trace.cpus, 0);
	cpus_add(&trace.cpus, 1);
	trace_file_read(path, &trace, &error);
	trace_file_read_tasks(path, NEVER_NS, &(struct sink){ .task = ignore_task }, &error);
	trace_file_busiest_rate(
		path, trace.count ? MAX(trace.events[trace.count - 1].time_ns, 0) : 0, &cpu);
	follow(path, (struct text){ (const char *)data, size });
	free(trace.events);
	return 0;
}
