#include "worker/collect_trace.h"

#include <stdlib.h>

#include "perf/data/trace_file.h"
#include "sys/sorted.h"
#include "ui/log.h"

/* A lane goes on for this part of its stall's length. */
#define LANE_MARGIN_PART 4

struct range {
	int64_t from_ns;
	int64_t until_ns;
};

/* In order of their starts. They may overlap. */
struct ranges {
	struct range all[WINDOW_MOST_MISSES + 1];
	size_t count;
};

static void find_ranges(const struct job *job, struct ranges *ranges)
{
	const struct session *session = &job->session;

	ranges->count = 0;
	if (window_is_searched(&job->window))
		ranges->all[ranges->count++] =
			(struct range){ MAX(job->window.search_from_ns - WINDOW_MARGIN_NS, 0),
					NEVER_NS };
	for (size_t i = 0; i < session->incident_count; i++) {
		const struct stall *stall = &session->incidents[i].stall;
		int64_t after_ns = MAX(WINDOW_MARGIN_NS, stall_length_ns(stall) / LANE_MARGIN_PART);

		ranges->all[ranges->count++] =
			(struct range){ MAX(stall->start_ns - WINDOW_MARGIN_NS, 0),
					stall->ongoing ? NEVER_NS : stall->end_ns + after_ns };
	}
	qsort(ranges->all, ranges->count, sizeof(*ranges->all), sorted_order);
}

/* A hole between two files gets the time of its CPU's next event; without one it is dropped. */
static void put_in_order(struct trace_events *read)
{
	int64_t *next_ns = memory_alloc(CPUS_MAX, sizeof(*next_ns));
	size_t kept = 0;

	for (size_t i = read->count; i--;) {
		struct trace_event *event = &read->events[i];

		next_ns[event->cpu] = event->time_ns = event->time_ns ?: next_ns[event->cpu];
	}
	for (size_t i = 0; i < read->count; i++)
		if (read->events[i].time_ns)
			read->events[kept++] = read->events[i];
	read->count = kept;
	if (kept)
		qsort(read->events, kept, sizeof(*read->events), trace_event_by_time);
	free(next_ns);
}

/* Where a CPU's events are left out, it gets a hole in their place. */
static void keep_ranges(struct trace_events *read, const struct ranges *ranges)
{
	cpu_set_t with_gap = { 0 };
	size_t kept = 0, range = 0;

	for (size_t i = 0; i < read->count; i++) {
		const struct trace_event event = read->events[i];

		while (range < ranges->count && ranges->all[range].until_ns < event.time_ns)
			range++;
		if (range == ranges->count || event.time_ns < ranges->all[range].from_ns) {
			cpus_add(&with_gap, event.cpu);
			continue;
		}
		if (cpus_has(&with_gap, event.cpu))
			read->events[kept++] =
				(struct trace_event){ event.time_ns, TRACE_HOLE, .cpu = event.cpu };
		CPU_CLR((size_t)event.cpu, &with_gap);
		read->events[kept++] = event;
	}
	read->count = kept;
}

static void read_events(const struct assignment *assignment, const cpu_set_t *cpus,
			struct events *trace)
{
	const struct job *job = &assignment->job;
	struct trace_events read = { *cpus, .streamed = assignment->settings.streams_trace };
	struct ranges ranges;
	struct error error;

	find_ranges(job, &ranges);
	read.from_ns = MAX(ranges.all[0].from_ns, job->trace_from_ns);
	for (size_t i = 0; i < ranges.count; i++)
		read.until_ns = MAX(read.until_ns, ranges.all[i].until_ns);
	for (int number = 0; number < job->file_counts[JOB_TRACER]; number++)
		if (trace_file_read(job_data_path(job, JOB_TRACER, number).string, &read, &error) <
		    0)
			log_warning("part of the trace is missing: %s", error.message);
	put_in_order(&read);
	keep_ranges(&read, &ranges);
	*trace = (struct events){ read.events, read.count, .capacity = read.capacity };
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

static void read_tasks(const struct job *job, struct events *trace)
{
	const struct session *session = &job->session;
	struct task_tree all = { 0 };
	struct error ignored;

	for (int number = 0; number < job->file_counts[JOB_TRACKER]; number++)
		trace_file_read_tasks(job_data_path(job, JOB_TRACKER, number).string,
				      job->window.until_ns,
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
	task_tree_free(&all);
}

void collect_trace(const struct assignment *assignment, const cpu_set_t *cpus, struct events *trace)
{
	read_events(assignment, cpus, trace);
	read_tasks(&assignment->job, trace);
}
