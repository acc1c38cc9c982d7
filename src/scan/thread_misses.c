#include "scan/thread_misses.h"

#include <stdlib.h>

#include "trace/task_tree.h"

/* Threads and timers that are gone stay in the tables, which begin again at this size. */
#define MOST_REMEMBERED 100000

static void take_event(void *context, const struct trace_event *event)
{
	thread_states_add(&((struct thread_misses *)context)->states, event);
}

/* A thread that is seen to run may be a new one to watch. One that sleeps on changes nothing. */
static void take_interval(void *context, const struct thread_interval *interval, const char *name)
{
	struct thread_misses *misses = context;

	if (interval->open && interval->state == THREAD_ASLEEP && !interval->boosts_owner &&
	    interval->start_ns < misses->visited_ns)
		return;
	if (interval->state == THREAD_RUNNING)
		watched_threads_notice(&misses->threads, interval->tid, name, interval->cpu,
				       interval->end_ns);
	delays_add(&misses->delays, interval, name);
}

/* The trace names a thread only at a switch or a wake-up, and /proc only while it lives. */
static void take_delay(void *context, const struct delay *delay, const char *name)
{
	struct thread_misses *misses = context;
	struct thread_miss miss = { .trigger = trigger_miss(SOURCE_THREAD, delay->cpu, delay->tid,
							    delay->start_ns, delay->end_ns) };
	int64_t own_ns;

	if (!task_is_among(delay->tid, name, misses->threads.patterns) &&
	    !watched_threads_has(&misses->threads, delay->tid, delay->end_ns))
		return;
	own_ns = own_time_between(&misses->own, delay->cpu, delay->start_ns, delay->end_ns);
	miss.is_ours = !delay->ongoing && !delay->continued && own_ns > delay->late_ns / 2 &&
		       delay->late_ns - own_ns <= misses->delays.threshold_ns;
	miss.trigger.ongoing = delay->ongoing;
	miss.trigger.continued = delay->continued;
	miss.trigger.doubtful = delay->doubtful;
	text_copy(text_of(watched_threads_cgroup(&misses->threads, delay->tid)), miss.cgroup,
		  sizeof(miss.cgroup));
	misses->report(&miss);
}

void thread_misses_init(struct thread_misses *misses, const char *const *patterns,
			const struct scan_order *order, int supervisor,
			void (*report)(const struct thread_miss *miss))
{
	*misses = (struct thread_misses){
		report,
		.threads.patterns = patterns,
		.filter = { patterns, take_event, .context = misses },
		.states = { order->traced, take_interval, .context = misses },
		.delays = { order->threshold_ns, take_delay, .context = misses },
	};
	own_time_init(&misses->own, supervisor);
	watched_threads_search(&misses->threads);
}

void thread_misses_add_task(struct thread_misses *misses, const struct record *record)
{
	struct task_event event;

	if (misses->report && trace_file_decode_task(record, &event) && event.kind == TASK_FORK)
		own_time_add_fork(&misses->own, event.pid, event.parent_pid);
}

void thread_misses_add_event(struct thread_misses *misses, const struct record *record)
{
	struct trace_events *waiting = &misses->waiting;
	struct trace_event event;

	if (!misses->report)
		return;
	if (record->header.type == RECORD_TRACING_DATA)
		tracepoints_learn(&misses->tracepoints, record->body);
	else if (cpus_has(&misses->states.traced, record->cpu) &&
		 trace_file_decode(&misses->tracepoints, record, &event))
		*MEMORY_PUSH(waiting->events, waiting->count, waiting->capacity) = event;
}

void thread_misses_set_detail(struct thread_misses *misses, const struct trace_detail *detail)
{
	detail_filter_free(&misses->filter);
	detail_filter_set(&misses->filter, detail);
}

static void visit_events(struct thread_misses *misses, int64_t until_ns)
{
	struct trace_events *waiting = &misses->waiting;
	bool is_reduced = CPU_COUNT(&misses->filter.detail.reduced);
	size_t done = 0;

	if (!waiting->count)
		return;
	qsort(waiting->events, waiting->count, sizeof(*waiting->events), trace_event_by_time);
	for (; done < waiting->count && waiting->events[done].time_ns <= until_ns; done++) {
		const struct trace_event *event = &waiting->events[done];

		own_time_add_event(&misses->own, event);
		if (is_reduced)
			detail_filter_add(&misses->filter, event);
		else
			take_event(misses, event);
	}
	waiting->count -= done;
	memmove(waiting->events, waiting->events + done, waiting->count * sizeof(*waiting->events));
}

void thread_misses_advance(struct thread_misses *misses, int64_t until_ns)
{
	if (!misses->report)
		return;
	visit_events(misses, until_ns);
	thread_states_visit_open(&misses->states, until_ns);
	misses->visited_ns = until_ns;
	if (misses->states.threads.count + misses->states.timers.count +
		    misses->filter.threads.count <
	    MOST_REMEMBERED)
		return;
	thread_states_free(&misses->states);
	delays_free(&misses->delays);
	detail_filter_free(&misses->filter);
	watched_threads_search(&misses->threads);
}

struct thread_places thread_misses_places(struct thread_misses *misses)
{
	return watched_threads_places(&misses->threads, &misses->states.traced);
}
