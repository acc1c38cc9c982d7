#include "trace/index.h"

#include <stdio.h>
#include <stdlib.h>

#include "sys/clock.h"
#include "trace/softirqs.h"

/* A thread that runs for no longer between two sleeps at one place has only tried again. */
#define RETRY_NS (100 * MICROSECOND_NS)

/*
 * A lock may be waited for in timed retries, as Python's global one is. Whoever ends the last of
 * them is what they were all waiting for.
 */
static void pass_waker_to_retries(struct intervals *list, const struct thread_interval *last)
{
	int64_t until_ns = last->start_ns;

	for (size_t i = list->count; i-- && list->intervals[i].end_ns == until_ns;) {
		struct thread_interval *earlier = &list->intervals[i];

		until_ns = earlier->start_ns;
		if (earlier->state == THREAD_RUNNING && interval_ns(earlier) > RETRY_NS)
			return;
		if (earlier->state < THREAD_ASLEEP)
			continue;
		if (!earlier->by_timer || earlier->place != last->place)
			return;
		earlier->waker = last->waker;
		earlier->waker_has_stack = false;
	}
}

static void keep_interval(void *context, const struct thread_interval *interval, const char *name)
{
	struct trace_index *index = context;
	struct intervals *list = hashmap_entry(&index->threads, HASHMAP_KEY(interval->tid));
	struct thread_interval *last = list->count ? &list->intervals[list->count - 1] : NULL;
	struct thread_interval next = *interval;

	(void)name;
	if (next.state == THREAD_INTERRUPTED)
		next.state = THREAD_RUNNING;
	if (last && last->state == THREAD_RUNNING && next.state == THREAD_RUNNING &&
	    last->end_ns == next.start_ns) {
		last->end_ns = next.end_ns;
		last->prio = next.prio;
		last->due_ns = next.due_ns;
	} else if (next.state != THREAD_UNKNOWN &&
		   (next.state < THREAD_ASLEEP || !next.cut_short)) {
		if (last && next.state == THREAD_ASLEEP && next.place && next.waker > 0)
			pass_waker_to_retries(list, &next);
		*MEMORY_PUSH(list->intervals, list->count, list->capacity) = next;
	}
}

/* Events of one CPU that have the same time stay in their order. */
static int by_time_and_place(const void *left, const void *right)
{
	const struct trace_event *a = *(const struct trace_event *const *)left;
	const struct trace_event *b = *(const struct trace_event *const *)right;

	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	return (a > b) - (a < b);
}

/* A hole between two files has no time of its own, and is dropped if no event follows it. */
static void order_events(struct trace_index *index)
{
	int64_t *next_ns = memory_alloc(CPUS_MAX, sizeof(*next_ns));
	bool is_sorted = true;

	index->events = memory_alloc(index->trace->count + 1, sizeof(const struct trace_event *));
	for (size_t i = index->trace->count; i--;) {
		struct trace_event *event = &index->trace->events[i];

		event->name[TRACE_NAME_BYTES - 1] = '\0';
		next_ns[event->cpu] = event->time_ns = event->time_ns ?: next_ns[event->cpu];
	}
	for (size_t i = 0; i < index->trace->count; i++) {
		const struct trace_event *event = &index->trace->events[i];

		is_sorted &= !i || event[-1].time_ns <= event->time_ns;
		if (event->time_ns)
			index->events[index->count++] = event;
	}
	if (!is_sorted)
		qsort((void *)index->events, index->count, sizeof(const struct trace_event *),
		      by_time_and_place);
	free(next_ns);
}

void trace_index_replay(const struct trace_index *index, struct thread_states *states)
{
	states->traced = index->trace->cpus;
	for (size_t i = 0; i < index->count; i++)
		thread_states_add(states, index->events[i]);
	if (index->count)
		thread_states_visit_open(states, index->events[index->count - 1]->time_ns);
	thread_states_free(states);
}

void trace_index_init(struct trace_index *index, const struct session_trace *trace)
{
	*index = (struct trace_index){ trace, .threads = HASHMAP_OF(struct intervals),
				       .timelines = HASHMAP_OF(struct timeline) };
	order_events(index);
	softirqs_find_raisers(trace);
	trace_index_replay(index,
			   &(struct thread_states){ .visit = keep_interval, .context = index });
}

void trace_index_free(struct trace_index *index)
{
	for (size_t id = 0; id < index->threads.count; id++)
		free(((struct intervals *)hashmap_value(&index->threads, id))->intervals);
	for (size_t id = 0; id < index->timelines.count; id++)
		free(((struct timeline *)hashmap_value(&index->timelines, id))->slices);
	hashmap_free(&index->threads);
	hashmap_free(&index->timelines);
	free((void *)index->events);
}

struct intervals trace_index_of_thread(const struct trace_index *index, int tid, int64_t after_ns)
{
	uint32_t id = hashmap_find(&index->threads, HASHMAP_KEY(tid));
	struct intervals list;
	size_t earlier;

	if (id == HASHMAP_ABSENT)
		return (struct intervals){ 0 };
	list = *(const struct intervals *)hashmap_value(&index->threads, id);
	earlier = sorted_count_up_to(list.intervals, list.count, sizeof(*list.intervals),
				     (uint64_t)MAX(after_ns, 0));
	if (earlier && list.intervals[earlier - 1].end_ns > after_ns)
		earlier--;
	return (struct intervals){ earlier ? list.intervals + earlier : list.intervals,
				   .count = list.count - earlier };
}

struct timeline trace_index_of_cpu(struct trace_index *index, int cpu)
{
	struct timeline *timeline = hashmap_entry(&index->timelines, HASHMAP_KEY(cpu));

	if (!timeline->slices)
		*timeline =
			timeline_build(index->events, index->count, cpu, index->trace->silence_ns);
	return *timeline;
}

int64_t trace_index_ran_ns(const struct trace_index *index, int tid, struct time_range time,
			   int cpu)
{
	const struct intervals list = trace_index_of_thread(index, tid, time.from_ns);
	int64_t ns = 0;

	for (const struct thread_interval *each = list.intervals;
	     each && each < list.intervals + list.count && each->start_ns < time.until_ns; each++)
		if (each->state == THREAD_RUNNING && (cpu < 0 || each->cpu == cpu))
			ns += MIN(each->end_ns, time.until_ns) - MAX(each->start_ns, time.from_ns);
	return ns;
}

bool trace_index_is_whole(struct trace_index *index, struct time_range time)
{
	FOR_EACH_CPU (cpu, &index->trace->cpus) {
		const struct timeline timeline = trace_index_of_cpu(index, cpu);

		for (size_t i = timeline_find(timeline, time.from_ns);
		     i < timeline.count && timeline.slices[i].start_ns < time.until_ns; i++)
			if (timeline.slices[i].holder == HOLDER_HOLE)
				return false;
	}
	return !index->trace->has_other_cpus;
}

size_t trace_index_find_event(const struct trace_index *index, int64_t time_ns)
{
	size_t low = 0, high = index->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (index->events[middle]->time_ns < time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int trace_index_heartbeat(const struct trace_index *index, int cpu)
{
	char name[TRACE_NAME_BYTES];

	snprintf(name, sizeof(name), HEARTBEAT_NAME "%d", cpu);
	return task_tree_thread_named(index->trace->tasks, index->trace->supervisor, name);
}
