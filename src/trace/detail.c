#include "trace/detail.h"

#include "profile/incident.h"
#include "trace/task_tree.h"

/* A thread that moves there has no known state. */
#define UNTRACED_CPU (CPUS_MAX - 1)

struct thread {
	int tid;
	int cpu;
	bool watched;
	bool realtime;
};

static struct thread *thread_of(struct detail_filter *filter, int tid)
{
	struct thread *thread;

	filter->threads.value_size = sizeof(*thread);
	thread = hashmap_entry(&filter->threads, HASHMAP_KEY(tid));
	if (!thread->tid)
		*thread = (struct thread){ tid, .cpu = -1 };
	return thread;
}

/* name is NULL if the event has none. */
static void learn(struct detail_filter *filter, int tid, int cpu, int prio, const char *name)
{
	struct thread *thread = tid > 0 ? thread_of(filter, tid) : NULL;

	if (!thread)
		return;
	thread->cpu = cpu;
	thread->realtime = prio < PRIO_FIRST_NORMAL;
	if (name)
		thread->watched = text_starts_with(text_of(name), HEARTBEAT_NAME) ||
				  task_is_among(tid, name, filter->watched);
}

static bool is_followed(struct detail_filter *filter, int tid, int cpu)
{
	const struct thread *thread;

	if (!cpus_has(&filter->detail.reduced, cpu))
		return true;
	thread = tid > 0 ? thread_of(filter, tid) : NULL;
	return thread &&
	       (thread->watched || (thread->realtime && !cpus_has(&filter->detail.minimal, cpu)));
}

/* The threads that were waiting or asleep on the event's CPU will not be seen to run. */
static void lose_threads(struct detail_filter *filter, const struct trace_event *event)
{
	for (size_t id = 0; id < filter->threads.count; id++) {
		const struct thread *thread = hashmap_value(&filter->threads, id);

		if (thread->cpu == event->cpu && !is_followed(filter, thread->tid, event->cpu))
			filter->visit(filter->context,
				      &(struct trace_event){
					      event->time_ns, TRACE_MIGRATE, event->cpu, event->tid,
					      event->pid, thread->tid, .other_cpu = UNTRACED_CPU });
	}
	CPU_CLR((size_t)event->cpu, &filter->newly_reduced);
}

void detail_filter_set(struct detail_filter *filter, const struct trace_detail *detail)
{
	const cpu_set_t reduced = cpus_without(&detail->reduced, &filter->detail.reduced);
	const cpu_set_t minimal = cpus_without(&detail->minimal, &filter->detail.minimal);

	CPU_OR(&filter->newly_reduced, &reduced, &minimal);
	filter->detail = *detail;
}

void detail_filter_add(struct detail_filter *filter, const struct trace_event *event)
{
	struct trace_event seen = *event;

	if (event->kind == TRACE_SWITCH) {
		learn(filter, event->tid, event->cpu, event->prio, event->name);
		learn(filter, event->other_tid, event->cpu, event->other_prio, NULL);
	} else if (event->kind == TRACE_WAKING) {
		learn(filter, event->other_tid, event->other_cpu, event->other_prio, event->name);
	} else if (event->kind == TRACE_MIGRATE && event->other_tid > 0) {
		thread_of(filter, event->other_tid)->cpu = event->other_cpu;
	}
	if (!is_followed(filter, event->tid, event->cpu)) {
		seen.tid = seen.pid = TID_UNTRACED;
		seen.has_stack = false;
	}
	if (event->kind == TRACE_SWITCH && !is_followed(filter, event->other_tid, event->cpu))
		seen.other_tid = TID_UNTRACED;
	if ((event->kind == TRACE_WAKING || event->kind == TRACE_MIGRATE) &&
	    !is_followed(filter, event->other_tid, event->other_cpu))
		seen.other_cpu = UNTRACED_CPU;
	if (event->kind != TRACE_HOLE && cpus_has(&filter->newly_reduced, event->cpu))
		lose_threads(filter, &seen);
	filter->visit(filter->context, &seen);
}

void detail_filter_free(struct detail_filter *filter)
{
	hashmap_free(&filter->threads);
}
