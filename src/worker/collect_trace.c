#include "worker/collect_trace.h"

#include <stdlib.h>

#include "perf/data/trace_file.h"
#include "sys/sorted.h"
#include "trace/detail.h"
#include "ui/log.h"

/* A lane goes on for this part of its stall's length. */
#define LANE_MARGIN_PART 4

/* About 180 MiB of them. */
#define MOST_EVENTS ((size_t)2 << 20)

/* In order, and apart. */
struct ranges {
	struct time_range all[WINDOW_MOST_MISSES + 1];
	size_t count;
};

static void join_ranges(struct ranges *ranges)
{
	size_t kept = 0;

	qsort(ranges->all, ranges->count, sizeof(*ranges->all), sorted_order);
	for (size_t i = 0; i < ranges->count; i++) {
		struct time_range *last = kept ? &ranges->all[kept - 1] : NULL;

		if (last && ranges->all[i].from_ns <= last->until_ns)
			last->until_ns = MAX(last->until_ns, ranges->all[i].until_ns);
		else
			ranges->all[kept++] = ranges->all[i];
	}
	ranges->count = kept;
}

static void find_ranges(const struct job *job, int64_t margin_ns, struct ranges *ranges)
{
	const struct session *session = &job->session;

	ranges->count = 0;
	if (window_is_searched(&job->window))
		ranges->all[ranges->count++] = (struct time_range){
			MAX(job->window.search_from_ns - margin_ns, job->trace_from_ns), NEVER_NS
		};
	for (size_t i = 0; i < session->incident_count; i++) {
		const struct stall *stall = &session->incidents[i].stall;
		int64_t after_ns =
			margin_ns < WINDOW_MARGIN_NS ?
				margin_ns :
				MAX(margin_ns, stall_length_ns(stall) / LANE_MARGIN_PART);

		ranges->all[ranges->count++] =
			(struct time_range){ MAX(stall->start_ns - margin_ns, job->trace_from_ns),
					     stall->ongoing ? NEVER_NS : stall->end_ns + after_ns };
	}
	join_ranges(ranges);
}

/* Leaves them as they are if the CPU of some stall is not known. */
static void narrow_to_stalls(const struct session *session, cpu_set_t *cpus)
{
	cpu_set_t stalled = { 0 };

	for (size_t i = 0; i < session->incident_count; i++) {
		if (session->incidents[i].stall.cpu < 0)
			return;
		cpus_add(&stalled, session->incidents[i].stall.cpu);
	}
	if (session->incident_count)
		*cpus = stalled;
}

/* Where there are too many events, those that are farthest from the stalls go first. */
static int read_near_stalls(const struct job *job, const char *path, struct trace_events *read,
			    struct error *error)
{
	static const int64_t margins_ns[] = { WINDOW_MARGIN_NS, WINDOW_MARGIN_NS / 8,
					      WINDOW_MARGIN_NS / 128, WINDOW_MARGIN_NS / 128 };
	static struct ranges ranges;

	for (size_t step = 0; step < COUNT_OF(margins_ns); step++) {
		if (step == COUNT_OF(margins_ns) - 1)
			narrow_to_stalls(&job->session, &read->cpus);
		find_ranges(job, margins_ns[step], &ranges);
		read->ranges = ranges.all;
		read->range_count = ranges.count;
		if (trace_file_read(path, read, error) < 0)
			return -1;
		if (read->count < read->most)
			return 0;
	}
	return error_set(error, "the stalls alone have over %zu events", read->most);
}

static void add_event(void *context, const struct trace_event *event)
{
	struct events *trace = context;

	*MEMORY_PUSH(trace->events, trace->count, trace->capacity) = *event;
}

static bool has_full_detail(const struct job *job)
{
	for (int i = 0; job->is_streamed && i < job->file_counts[JOB_TRACER]; i++)
		if (CPU_COUNT(&job->excerpts[JOB_TRACER][i].detail.reduced))
			return false;
	return true;
}

static void allow_for_detail(const struct assignment *assignment, struct events *trace)
{
	const struct excerpt *excerpts = assignment->job.excerpts[JOB_TRACER];
	struct detail_filter filter = { assignment->settings.threads, add_event, .context = trace };
	const struct events read = *trace;
	int next = 0;

	*trace = (struct events){ 0 };
	for (size_t i = 0; i < read.count; i++) {
		while (next < assignment->job.file_counts[JOB_TRACER] &&
		       read.events[i].time_ns >= excerpts[next].from_ns)
			detail_filter_set(&filter, &excerpts[next++].detail);
		detail_filter_add(&filter, &read.events[i]);
	}
	detail_filter_free(&filter);
	free(read.events);
}

static void read_events(const struct perf_files *files, struct capture *capture)
{
	cpu_set_t *cpus = &capture->manifest.settings.traced;
	struct events *trace = &capture->trace;
	const struct args *paths = &files->paths[JOB_TRACER];
	const struct job *job = &files->assignment->job;
	struct trace_events read = { *cpus, .most = MOST_EVENTS, .is_of_this_kernel = true };
	struct error error;

	if (paths->count && read_near_stalls(job, paths->argv[0], &read, &error) < 0)
		log_warning("part of the trace is missing: %s", error.message);
	*cpus = read.cpus;
	capture->machine.traces_nmis = read.has_nmis;
	*trace = (struct events){ read.events, read.count, .capacity = read.capacity };
	if (!has_full_detail(job))
		allow_for_detail(files->assignment, trace);
}

static int add_task(void *tasks, const struct task_event *event, struct error *error)
{
	(void)error;
	task_tree_add(tasks, event);
	return 0;
}

/* With its process and its ancestors. */
static void keep_task(const struct task_tree *all, int tid, struct events *trace)
{
	for (const struct known_task *task;
	     (task = task_tree_find(all, tid))->pid && !task_tree_find(&trace->tasks, tid)->pid;
	     tid = task->pid == tid ? task->parent : task->pid)
		events_add_task(trace, tid, task);
}

static void read_tasks(const struct perf_files *files, struct events *trace)
{
	const struct session *session = &files->assignment->job.session;
	struct task_tree all = { 0 };
	struct error ignored;

	for (size_t i = 0; i < files->paths[JOB_TRACKER].count; i++)
		trace_file_read_tasks(files->paths[JOB_TRACKER].argv[i], NEVER_NS,
				      &(struct sink){ .task = add_task, .state = &all }, &ignored);
	for (size_t i = 0; i < trace->count; i++) {
		keep_task(&all, trace->events[i].tid, trace);
		keep_task(&all, trace->events[i].pid, trace);
		keep_task(&all, trace->events[i].other_tid, trace);
	}
	for (const struct incident *incident = session->incidents;
	     incident < session->incidents + session->incident_count; incident++) {
		keep_task(&all, incident->stall.tid, trace);
		for (size_t i = 0; i < incident->suspect_count; i++)
			keep_task(&all, incident->suspects[i].tid, trace);
	}
	for (size_t i = 0; trace->count && i < all.former_count; i++)
		if (all.former_names[i].until_ns >= trace->events->time_ns &&
		    task_tree_find(&trace->tasks, all.former_names[i].tid)->pid)
			task_tree_add_former_name(&trace->tasks, &all.former_names[i]);
	task_tree_free(&all);
}

void collect_trace(const struct perf_files *files, struct capture *capture)
{
	read_events(files, capture);
	read_tasks(files, &capture->trace);
}
