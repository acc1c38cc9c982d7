#include "scan/thread_misses.h"

#include <stdlib.h>

#include "sys/sorted.h"

/* Threads and timers that are gone stay in the tables, which begin again at this size. */
#define MOST_REMEMBERED 100000

struct fork {
	int64_t time_ns; /* 0 for a thread that was there before the tracker */
	int tid;
	int parent_pid;
};

static void take_event(void *context, const struct trace_event *event)
{
	struct thread_misses *misses = context;
	struct subject *subject;

	thread_states_add(&misses->states, event);
	if ((event->kind == TRACE_SWITCH || event->kind == TRACE_SLEEP ||
	     event->kind == TRACE_CALL) &&
	    (subject = subjects_find(&misses->subjects, event->tid)))
		subject_add_event(subject, event);
}

/* A thread that sleeps on changes nothing. */
static void take_interval(void *context, const struct thread_interval *interval, const char *name)
{
	struct thread_misses *misses = context;

	if (interval->open && interval->state == THREAD_ASLEEP && !interval->boosts_owner &&
	    !interval->stopped && interval->start_ns < misses->visited_ns)
		return;
	subjects_add_interval(&misses->subjects, interval, name);
	delays_add(&misses->delays, interval, name);
}

static void take_delay(void *context, const struct delay *delay, const char *name)
{
	struct subject *subject =
		subjects_find(&((struct thread_misses *)context)->subjects, delay->tid);

	(void)name;
	if (subject)
		subject_add_delay(subject, delay);
}

static void report_miss(void *context, const struct suspect *thread, const struct delay *late,
			const struct cycle_facts *cycle)
{
	struct thread_misses *misses = context;
	struct thread_miss miss = { .trigger = trigger_miss(cycle ? SOURCE_CYCLE : SOURCE_THREAD,
							    late->cpu, late->tid, late->start_ns,
							    late->end_ns) };
	int64_t own_ns = own_time_between(&misses->own, late->cpu, late->start_ns, late->end_ns);
	int64_t usual_ns = cycle ? MAX(cycle->usual_ns, 0) : 0;

	miss.is_ours = !late->ongoing && !late->continued &&
		       own_ns > MAX(late->late_ns - usual_ns, 0) / 2 &&
		       late->late_ns - own_ns <=
			       (cycle ? cycle->deadline_ns : misses->delays.threshold_ns);
	miss.trigger.ongoing = late->ongoing;
	miss.trigger.continued = late->continued;
	miss.trigger.withdrawn = late->withdrawn;
	miss.trigger.doubtful = late->doubtful;
	miss.policy = thread->policy;
	if (cycle)
		miss.cycle = *cycle;
	text_copy(text_of(watched_threads_cgroup(&misses->subjects.threads, late->tid)),
		  miss.cgroup, sizeof(miss.cgroup));
	misses->report(&miss);
}

int thread_misses_init(struct thread_misses *misses, const char *const *patterns,
		       const struct scan_order *order, struct error *error)
{
	misses->subjects = (struct subjects){
		{ order->rules, order->threshold_ns, order->reported_ns,
		  &misses->filter.detail.minimal, &misses->states, misses->unseen,
		  .report = report_miss, .context = misses },
		.threads.patterns = patterns,
	};
	misses->filter = (struct detail_filter){ patterns, take_event, .context = misses };
	misses->states = (struct thread_states){ order->traced, take_interval, .context = misses };
	misses->delays = (struct delays){ order->threshold_ns, take_delay, .context = misses };
	tracepoints_learn_kernel(&misses->tracepoints);
	own_time_init(&misses->own, getppid());
	subjects_init(&misses->subjects);
	return cycle_rows_open(&misses->subjects.shared.rows, order->table_fd, error);
}

void thread_misses_add_task(struct thread_misses *misses, const struct record *record)
{
	struct task_event event;

	if (misses->report && trace_file_decode_task(record, &event) && event.kind == TASK_FORK)
		*MEMORY_PUSH(misses->forks, misses->fork_count, misses->fork_capacity) =
			(struct fork){ event.time_ns, event.tid, event.parent_pid };
}

/* /proc lists a child before its parent once ids have wrapped, and an orphan as init's child. */
static void add_forks(struct descendants *descendants, const struct fork *forks, size_t count)
{
	size_t listed = sorted_count_up_to(forks, count, sizeof(*forks), 0);

	for (bool has_grown = true; has_grown;) {
		has_grown = false;
		for (size_t i = 0; i < listed; i++)
			if (descendants_have(descendants, forks[i].parent_pid))
				has_grown |= descendants_add(descendants, forks[i].tid);
	}
	for (size_t i = listed; i < count; i++)
		descendants_add_fork(descendants, forks[i].tid, forks[i].parent_pid);
}

static void take_forks(struct thread_misses *misses)
{
	if (!misses->fork_count)
		return;
	qsort(misses->forks, misses->fork_count, sizeof(*misses->forks), sorted_order);
	add_forks(&misses->own.ours, misses->forks, misses->fork_count);
	add_forks(&misses->subjects.family, misses->forks, misses->fork_count);
	misses->fork_count = 0;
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
	take_forks(misses);
	visit_events(misses, until_ns);
	thread_states_visit_open(&misses->states, until_ns);
	subjects_advance(&misses->subjects, until_ns);

	/* There the trace has only the threads that a filter can name. */
	if (misses->subjects.shared.rules.by_policy && CPU_COUNT(&misses->filter.detail.minimal))
		time_range_add(&misses->unseen[BLIND_SHED],
			       (struct time_range){ misses->visited_ns ?: until_ns, until_ns });
	misses->visited_ns = until_ns;
	if (misses->states.threads.count + misses->states.timers.count +
		    misses->filter.threads.count <
	    MOST_REMEMBERED)
		return;
	thread_states_free(&misses->states);
	delays_free(&misses->delays);
	detail_filter_free(&misses->filter);
	subjects_refresh(&misses->subjects);
}

void thread_misses_finish(struct thread_misses *misses, int64_t until_ns)
{
	thread_misses_advance(misses, until_ns);
	subjects_finish(&misses->subjects, until_ns);
	misses->report = NULL;
}

struct thread_places thread_misses_places(struct thread_misses *misses)
{
	return watched_threads_places(&misses->subjects.threads, &misses->states.traced);
}
