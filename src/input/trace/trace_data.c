#include "input/trace/trace_data.h"

#include <stdlib.h>

#include "perf/data/features.h"
#include "perf/data/trace_file.h"
#include "perf/data/unpack.h"
#include "perf/script/script.h"

struct reading {
	struct imported_trace *trace;
	struct tracepoints tracepoints;
	bool has_stacks;
};

static int add_task(void *tasks, const struct task_event *event, struct error *error)
{
	(void)error;
	task_tree_add(tasks, event);
	return 0;
}

static int add_stack(void *stacks, const struct sample *sample, struct error *error)
{
	(void)error;
	if (sample->has_stack)
		stack_store_add(stacks, sample);
	return 0;
}

/* Returns 1 at a compressed record, with nothing added. */
static int read_events(struct reading *reading, const struct datafile *file, struct error *error)
{
	struct trace_event event;
	struct record record;

	for (size_t offset = 0; datafile_next(file, &offset, &record);) {
		if (record.header.type == RECORD_COMPRESSED ||
		    record.header.type == RECORD_COMPRESSED2) {
			reading->trace->capture.trace.count = 0;
			return 1;
		}
		if (!trace_file_decode(&reading->tracepoints, &record, &event) &&
		    !imported_trace_keep_stack(&event))
			continue;
		reading->has_stacks |= event.has_stack && event.kind != TRACE_HOLE;
		if (imported_trace_add(reading->trace, &event, error) < 0)
			return -1;
	}
	return 0;
}

static int read_file(struct reading *reading, const struct datafile *file, const char *path,
		     struct error *error)
{
	const struct sink tasks = { .task = add_task,
				    .state = &reading->trace->capture.trace.tasks };
	int result = datafile_heads_directory(file) ? 1 : read_events(reading, file, error);
	struct unnamed_file plain = { 0 };
	struct datafile unpacked;

	if (result > 0 && (result = unpack(file, path, &plain, error) ?:
					    datafile_open(&unpacked, plain.path, error)) == 0) {
		result = MIN(read_events(reading, &unpacked, error), 0);
		datafile_close(&unpacked);
	}
	if (result == 0)
		result = trace_file_read_tasks(plain.path[0] ? plain.path : path, NEVER_NS, &tasks,
					       error);
	unnamed_file_close(&plain);
	return result;
}

static void read_host(const struct datafile *file, struct imported_trace *trace)
{
	struct text name = datafile_feature(file, FEATURE_HOSTNAME);

	name = text_from(name, MIN(name.length, sizeof(uint32_t)));
	text_copy(text_cut(&name, '\0'), trace->host, sizeof(trace->host));
}

static int read_stacks(struct script_plan plan, struct imported_trace *trace, struct error *error)
{
	struct session session = { 0 };
	int result;

	plan.stacks = plan.no_payloads = true;
	result = script_read(&plan, &session, &(struct sink){ add_stack, .state = &trace->stacks },
			     error);
	session_free(&session);
	return result;
}

int trace_data_read(const struct script_plan *plan, bool needs_wakeups,
		    struct imported_trace *trace, struct error *error)
{
	char *inner = memory_format("%s/data", plan->data_path);
	const char *path = plan->data_path;
	struct reading reading = { .trace = trace };
	struct datafile file;
	struct error ignored;
	int result = 0;

	/* perf script has the better words for a damaged file. */
	if (datafile_open(&file, path, &ignored) < 0 &&
	    datafile_open(&file, path = inner, &ignored) < 0) {
		free(inner);
		return 0;
	}
	tracepoints_learn(&reading.tracepoints, datafile_feature(&file, FEATURE_TRACING_DATA));
	if (tracepoints_have(&reading.tracepoints, TRACE_SWITCH) &&
	    (!needs_wakeups || tracepoints_have(&reading.tracepoints, TRACE_WAKING))) {
		read_host(&file, trace);
		result = read_file(&reading, &file, path, error);
		if (result == 0 && reading.has_stacks)
			result = read_stacks(*plan, trace, error);
		result = result < 0 ? -1 : 1;
	}
	tracepoints_free(&reading.tracepoints);
	datafile_close(&file);
	free(inner);
	return result;
}
