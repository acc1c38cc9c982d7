/*
 * A libFuzzer target for what the tracing perf writes: a file, and a stream.
 */
#include <fcntl.h>

#include "input_file.h"
#include "perf/data/trace_file.h"
#include "perf/data/unpipe.h"
#include "sys/clock.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int ignore_task(void *state, const struct task_event *event, struct error *error)
{
	(void)state, (void)event, (void)error;
	return 0;
}

static void read_as_stream(const char *path, size_t size)
{
	const struct excerpt excerpt = { .records = { open(path, O_RDONLY), 0, (int64_t)size },
					 .until_ns = NEVER_NS };
	FILE *nowhere = fopen("/dev/null", "w");

	unpipe_write(&excerpt, 1, nowhere);
	fclose(nowhere);
	close(excerpt.records.fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = input_file(data, size);
	struct trace_events trace = { .ranges = &(struct time_range){ 0, NEVER_NS },
				      1,
				      .most = 100000 };
	struct error error;

	cpus_add(&trace.cpus, 0);
	cpus_add(&trace.cpus, 1);
	trace_file_read(path, &trace, &error);
	trace_file_read_tasks(path, NEVER_NS, &(struct sink){ .task = ignore_task }, &error);
	read_as_stream(path, size);
	free(trace.events);
	return 0;
}
