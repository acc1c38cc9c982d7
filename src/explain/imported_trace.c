#include "explain/imported_trace.h"

#include <stdlib.h>

#include "sys/sorted.h"

struct place {
	int64_t time_ns;
	size_t index;
};

struct cpu_so_far {
	int tid;
	int64_t last_ns; /* 0 before its first event */
	bool in_hole;
	int64_t timer_now_ns, timer_interrupt_ns; /* of its latest, on each of the two clocks */
};

struct completion {
	struct imported_trace *trace;
	struct events *events;
	struct cpu_so_far *cpus;
	struct hashmap timers; /* the index of the event that last set each */
	bool has_wakings, has_moves;
};

int imported_trace_add(struct imported_trace *trace, const struct trace_event *event,
		       struct error *error)
{
	struct events *events = &trace->capture.trace;

	if (event->cpu < 0 || event->cpu >= CPUS_MAX)
		return error_set(error, "%s: an event has no CPU, or one above %d; %s", trace->name,
				 CPUS_MAX - 1, "record with -a, and print with the field cpu");
	if (event->time_ns <= 0 || event->time_ns >= CAPTURE_LATEST_NS)
		return error_set(error, "%s: an event has no usable time; %s", trace->name,
				 "record with a clock that counts from the boot");
	if (events->count == IMPORT_MOST_EVENTS)
		return error_set(error, "%s has over %zu events; cut out the part that matters, %s",
				 trace->name, IMPORT_MOST_EVENTS,
				 "as with perf script --ns --time FROM,TO");
	*MEMORY_PUSH(events->events, events->count, events->capacity) = *event;
	return 0;
}

bool imported_trace_keep_stack(struct trace_event *event)
{
	*event = (struct trace_event){ event->time_ns,
				       TRACE_CALL,
				       event->cpu,
				       event->tid,
				       event->pid,
				       .in_interrupt = event->in_interrupt,
				       .has_stack = event->has_stack };
	return event->has_stack && event->in_interrupt;
}

void imported_trace_name(struct imported_trace *trace, int tid, struct text name)
{
	struct task_tree *tasks = &trace->capture.trace.tasks;
	const struct known_task *task = task_tree_find(tasks, tid);

	if (tid > 0 && !task->name[0] && name.length)
		task_tree_add(tasks, &(struct task_event){ TASK_RENAME, .pid = task->pid,
							   .tid = tid, .name = name });
}

static int by_time_and_index(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	return sorted_order(a, b) ?: (a->index > b->index) - (a->index < b->index);
}

/* The events are large, so each is moved only once, along the cycles of their order. */
static void sort_events(struct events *events)
{
	struct place *order = memory_alloc(events->count + 1, sizeof(*order));

	for (size_t i = 0; i < events->count; i++)
		order[i] = (struct place){ events->events[i].time_ns, i };
	qsort(order, events->count, sizeof(*order), by_time_and_index);
	for (size_t start = 0; start < events->count; start++) {
		const struct trace_event first = events->events[start];

		for (size_t to = start, from; (from = order[to].index) != to; to = from) {
			events->events[to] = from == start ? first : events->events[from];
			order[to].index = to;
		}
	}
	free(order);
}

static void survey(struct completion *completion, const struct trace_event *event)
{
	struct imported_trace *trace = completion->trace;

	time_range_add(&trace->time, (struct time_range){ event->time_ns, event->time_ns });
	trace->has_switches |= event->kind == TRACE_SWITCH;
	trace->has_wakeups |= event->kind == TRACE_WAKING && !event->is_new;
	trace->has_migrations |= event->kind == TRACE_MIGRATE || event->is_enqueued;
	trace->has_interrupts |= event->kind == TRACE_ENTER && !event->soft;
	trace->has_timers |= event->kind == TRACE_HANDLER && event->timer;
	completion->has_moves |= event->kind == TRACE_MIGRATE;
	completion->has_wakings |=
		event->kind == TRACE_WAKING && !event->is_new && !event->is_enqueued;
	cpus_add(&trace->capture.manifest.settings.traced, event->cpu);
}

static void push(struct events *events, const struct trace_event *event)
{
	*MEMORY_PUSH(events->events, events->count, events->capacity) = *event;
}

/* A CPU's first event tells who has had it since the trace began, unless events were lost. */
static void begin_cpus(struct completion *completion)
{
	struct events *events = completion->events;
	struct trace_event *begun = memory_alloc(CPUS_MAX, sizeof(*begun));
	cpu_set_t seen = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < events->count; i++) {
		const struct trace_event *first = &events->events[i];

		if (!cpus_has(&seen, first->cpu) && first->kind != TRACE_HOLE)
			begun[count++] =
				(struct trace_event){ completion->trace->time.from_ns, TRACE_CALL,
						      first->cpu, first->tid, .pid = first->pid };
		cpus_add(&seen, first->cpu);
	}
	events->events = memory_reserve(events->events, &events->capacity,
					events->count + count + 1, sizeof(*begun));
	memmove(events->events + count, events->events, events->count * sizeof(*begun));
	memcpy(events->events, begun, count * sizeof(*begun));
	events->count += count;
	free(begun);
}

static void add_loss(struct imported_trace *trace, struct time_range loss)
{
	while (trace->loss_count && trace->losses[trace->loss_count - 1].until_ns >= loss.from_ns)
		time_range_add(&loss, trace->losses[--trace->loss_count]);
	*MEMORY_PUSH(trace->losses, trace->loss_count, trace->loss_capacity) = loss;
}

/* A timer is set on a clock of its own. Its expiry tells how that differs from the trace's. */
static void move_to_trace_clock(struct completion *completion, struct trace_event *event)
{
	struct cpu_so_far *cpu = &completion->cpus[event->cpu];
	size_t *set_at = hashmap_entry(&completion->timers, HASHMAP_KEY(event->timer));
	struct trace_event *setting = *set_at ? &completion->events->events[*set_at - 1] : NULL;

	*set_at = event->kind == TRACE_SLEEP ? completion->events->count + 1 : 0;
	if (event->kind == TRACE_SLEEP)
		return;
	if (event->timer_now_ns != cpu->timer_now_ns) {
		cpu->timer_now_ns = event->timer_now_ns;
		cpu->timer_interrupt_ns = event->time_ns;
	}
	if (setting && setting->due_ns > 0 && event->timer_now_ns > 0)
		setting->due_ns =
			cpu->timer_interrupt_ns - MAX(event->timer_now_ns - setting->due_ns, 0);
	event->timer_now_ns = cpu->timer_interrupt_ns;
}

/* False if the event is of no use. */
static bool adapt(struct completion *completion, struct trace_event *event)
{
	event->place = event->kind == TRACE_SWITCH ? 0 : event->place;
	if (event->is_enqueued && completion->has_wakings) {
		event->kind = TRACE_MIGRATE;
		return !completion->has_moves;
	}
	if ((event->kind != TRACE_SLEEP && event->kind != TRACE_HANDLER) || !event->timer)
		return event->kind != TRACE_CALL || event->in_interrupt;
	if (completion->trace->has_timers && !completion->trace->is_timerlat)
		move_to_trace_clock(completion, event);
	return completion->trace->has_timers;
}

static void add_event(struct completion *completion, struct trace_event event)
{
	struct imported_trace *trace = completion->trace;
	struct cpu_so_far *cpu = &completion->cpus[event.cpu];

	/* perf has no id for a thread that is ending. */
	event.tid = event.tid < 0 ? cpu->tid : event.tid;
	if (!adapt(completion, &event))
		return;
	if (event.kind == TRACE_HOLE && !trace->is_timerlat)
		add_loss(trace,
			 (struct time_range){ cpu->last_ns ?: trace->time.from_ns, event.time_ns });
	else if (event.kind != TRACE_HOLE && cpu->last_ns && !cpu->in_hole && event.tid != cpu->tid)
		trace->missing_switches++;
	cpu->in_hole = event.kind == TRACE_HOLE;
	cpu->tid = event.kind == TRACE_SWITCH ? event.other_tid : event.tid;
	cpu->last_ns = event.time_ns;
	push(completion->events, &event);
}

/* Whoever had a CPU at its last event has it until just after the last event of all. */
static void end_cpus(struct completion *completion)
{
	FOR_EACH_CPU (number, &completion->trace->capture.manifest.settings.traced) {
		const struct cpu_so_far *cpu = &completion->cpus[number];

		if (cpu->last_ns && !cpu->in_hole)
			push(completion->events,
			     &(struct trace_event){ completion->trace->time.until_ns + 1,
						    TRACE_CALL, number, cpu->tid, .pid = -1 });
	}
}

void imported_trace_complete(struct imported_trace *trace)
{
	struct events *events = &trace->capture.trace;
	const size_t count = events->count;
	struct completion completion = { trace, events,
					 memory_alloc(CPUS_MAX, sizeof(struct cpu_so_far)),
					 .timers = HASHMAP_OF(size_t) };

	sort_events(events);
	for (size_t i = 0; i < count; i++)
		survey(&completion, &events->events[i]);

	/* Without interrupts, nothing tells a timer's wake-ups from those that follow. */
	trace->has_timers &= trace->has_interrupts;

	/* Those that are kept move down in the same array. */
	events->count = 0;
	for (size_t i = 0; i < count; i++)
		add_event(&completion, events->events[i]);
	begin_cpus(&completion);
	end_cpus(&completion);
	hashmap_free(&completion.timers);
	free(completion.cpus);
}

void imported_trace_free(struct imported_trace *trace)
{
	capture_free(&trace->capture);
	stack_store_free(&trace->stacks);
	free(trace->losses);
}
