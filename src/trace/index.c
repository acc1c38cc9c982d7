#include "trace/index.h"

#include <stdlib.h>

struct cpu_history {
	struct cpu_trace trace;
	struct timeline timeline;
};

static void keep_interval(void *context, const struct thread_interval *interval, const char *name)
{
	struct trace_index *history = context;
	struct intervals *list = hashmap_entry(&history->threads, HASHMAP_KEY(interval->tid));
	struct thread_interval *last = list->count ? &list->intervals[list->count - 1] : NULL;
	struct thread_interval next = *interval;

	(void)name;
	if (next.state == THREAD_INTERRUPTED)
		next.state = THREAD_RUNNING;
	if (last && last->state == THREAD_RUNNING && next.state == THREAD_RUNNING &&
	    last->end_ns == next.start_ns) {
		last->end_ns = next.end_ns;
		last->prio = next.prio;
	} else if (next.state != THREAD_UNKNOWN &&
		   (next.state < THREAD_ASLEEP || !next.cut_short)) {
		*MEMORY_PUSH(list->intervals, list->count, list->capacity) = next;
	}
}

/* A hole between two files has no time of its own. */
static void order_events(struct trace_index *history)
{
	int64_t *next_ns = memory_alloc(CPUS_MAX, sizeof(*next_ns));

	history->events = memory_alloc(history->trace->count, sizeof(*history->events));
	for (size_t i = history->trace->count; i--;) {
		struct trace_event event = history->trace->events[i];

		next_ns[event.cpu] = event.time_ns = event.time_ns ?: next_ns[event.cpu];
		if (event.time_ns)
			history->events[history->count++] = event;
	}
	qsort(history->events, history->count, sizeof(*history->events), trace_event_by_time);
	free(next_ns);
}

void trace_index_replay(const struct trace_index *history, struct thread_states *states)
{
	states->traced = history->trace->cpus;
	for (size_t i = 0; i < history->count; i++)
		thread_states_add(states, &history->events[i]);
	if (history->count)
		thread_states_visit_open(states, history->events[history->count - 1].time_ns);
	thread_states_free(states);
}

void trace_index_init(struct trace_index *history, const struct session_trace *trace)
{
	*history = (struct trace_index){ trace, .threads = HASHMAP_OF(struct intervals),
					 .cpus = HASHMAP_OF(struct cpu_history *) };
	order_events(history);
	trace_index_replay(history,
			   &(struct thread_states){ .visit = keep_interval, .context = history });
}

void trace_index_free(struct trace_index *history)
{
	for (size_t id = 0; id < history->threads.count; id++)
		free(((struct intervals *)hashmap_value(&history->threads, id))->intervals);
	for (size_t id = 0; id < history->cpus.count; id++) {
		struct cpu_history *cpu = *(struct cpu_history **)hashmap_value(&history->cpus, id);

		timeline_free(&cpu->timeline);
		free(cpu);
	}
	hashmap_free(&history->threads);
	hashmap_free(&history->cpus);
	free(history->events);
}

struct intervals trace_index_of_thread(const struct trace_index *history, int tid, int64_t after_ns)
{
	uint32_t id = hashmap_find(&history->threads, HASHMAP_KEY(tid));
	struct intervals list = { 0 };

	if (id != HASHMAP_ABSENT)
		list = *(const struct intervals *)hashmap_value(&history->threads, id);
	for (size_t doubtful = list.count; doubtful;) {
		size_t half = doubtful / 2;

		if (list.intervals[half].end_ns > after_ns) {
			doubtful = half;
			continue;
		}
		list.intervals += half + 1;
		list.count -= half + 1;
		doubtful -= half + 1;
	}
	return list;
}

const struct cpu_trace *trace_index_of_cpu(struct trace_index *history, int cpu)
{
	const struct session_trace *trace = history->trace;
	struct cpu_history **place = hashmap_entry(&history->cpus, HASHMAP_KEY(cpu));
	struct cpu_history *known = *place;

	if (known)
		return &known->trace;
	known = *place = memory_alloc(1, sizeof(*known));
	known->trace = (struct cpu_trace){ cpu, &known->timeline, trace->tasks, trace->supervisor,
					   trace->expected };
	timeline_init(&known->timeline, -1, trace->silence_ns);
	for (size_t i = 0; i < history->count; i++)
		if (history->events[i].cpu == cpu)
			timeline_add(&known->timeline, &history->events[i]);
	timeline_finish(&known->timeline);
	return &known->trace;
}

size_t trace_index_find_event(const struct trace_index *history, int64_t time_ns)
{
	size_t low = 0, high = history->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (history->events[middle].time_ns < time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
