/*
 * Generates the trace of a machine with two CPUs, and puts it through the walk and the verdict.
 */
#pragma once

#include "sys/cgroup.h"
#include "trace/breakdowns.h"
#include "trace/delays.h"
#include "trace/lanes.h"
#include "verdict/diagnosis.h"

#include "unit.h"

#define MS MILLISECOND_NS
#define US MICROSECOND_NS
#define QUOTA_TIMER 0xc0de
#define SERVER_TIMER 0xfa12

enum { IDLE, SUPERVISOR = 10, SERVO = 20, LOGGER, MAPPER, INTRUDER, BATCH, OTHER, KWORKER };
enum how { SLEEPS, PREEMPTED, UNINTERRUPTIBLY };

static struct {
	struct trace_event *events;
	size_t count, capacity;
	struct task_tree tasks;
	struct session session;
	int64_t now_ns, from_ns;
	int on[2], prio[KWORKER + 1];
	struct delay delays[8];
	size_t delay_count;
	const char *cgroups[KWORKER + 1];
	const char *const *expected;
	bool has_other_cpus;
	int64_t steal_ns;
	void (*name_stacks)(struct incident *incident); /* before the verdict; or NULL */
} machine;

static inline struct trace_event *emit(int cpu, enum trace_kind kind)
{
	struct trace_event *event = MEMORY_PUSH(machine.events, machine.count, machine.capacity);

	*event = (struct trace_event){ ++machine.now_ns, kind, cpu, machine.on[cpu % 2], -1 };
	return event;
}

static inline void pass(int64_t ns)
{
	machine.now_ns += ns;
}

static inline void switch_to(int cpu, int tid, enum how how)
{
	struct trace_event *event = emit(cpu, TRACE_SWITCH);

	event->prio = (int16_t)machine.prio[event->tid];
	event->other_tid = machine.on[cpu] = tid;
	event->other_prio = (int16_t)machine.prio[tid];
	event->preempted = how == PREEMPTED || !event->tid;
	event->uninterruptible = how == UNINTERRUPTIBLY;
	event->has_stack = !event->preempted;
}

static inline struct trace_event *wake(int cpu, int tid, int its_cpu)
{
	struct trace_event *event = emit(cpu, TRACE_WAKING);

	event->other_tid = tid;
	event->other_prio = (int16_t)machine.prio[tid];
	event->other_cpu = (int16_t)its_cpu;
	event->has_stack = event->tid;
	return event;
}

static inline void set_timer(int cpu, int64_t after_ns, int64_t slack_ns)
{
	struct trace_event *event = emit(cpu, TRACE_SLEEP);

	event->timer = (uint64_t)event->tid;
	event->due_ns = machine.now_ns + after_ns;
	event->slack_ns = slack_ns;
}

/* It wakes tid, if that is not 0: by that thread's timer, if there is a handler. */
static inline void interrupt(int cpu, int64_t ns, uint64_t handler, int tid)
{
	text_copy(text_of(handler ? "local_timer" : "36 (disk)"), emit(cpu, TRACE_ENTER)->name,
		  TRACE_NAME_BYTES);
	if (handler) {
		struct trace_event *event = emit(cpu, TRACE_HANDLER);

		event->address = handler;
		event->timer = (uint64_t)tid ?: handler;
		event->timer_now_ns = machine.now_ns;
	}
	pass(ns);
	if (tid)
		wake(cpu, tid, cpu)->in_interrupt = true;
	emit(cpu, TRACE_LEAVE);
}

static inline void change_prio(int cpu, int tid, int prio)
{
	struct trace_event *event = emit(cpu, TRACE_BOOST);

	event->other_tid = tid;
	event->prio = (int16_t)machine.prio[tid];
	event->other_prio = (int16_t)(machine.prio[tid] = prio);
}

static inline void start(int cpu, int tid)
{
	interrupt(cpu, 0, 0, tid);
	switch_to(cpu, tid, PREEMPTED);
}

static inline int set_up(void **state)
{
	static const struct {
		int tid, parent, prio;
		const char *name;
	} tasks[] = { { SERVO, 1, 19, "servo" },
		      { LOGGER, 1, 89, "logger" },
		      { MAPPER, 1, 49, "mapper" },
		      { INTRUDER, 1, 9, "intruder" },
		      { BATCH, 1, 120, "batch" },
		      { OTHER, 1, 120, "other" },
		      { KWORKER, KTHREADD_PID, 120, "kworker/0:1" } };

	(void)state;
	memset(&machine, 0, sizeof(machine));
	machine.now_ns = 10 * SECOND_NS;
	machine.prio[IDLE] = 120;
	for (size_t i = 0; i < COUNT_OF(tasks); i++) {
		int tid = tasks[i].tid;

		task_tree_add(&machine.tasks,
			      &(struct task_event){ TASK_FORK, .pid = tid, .tid = tid,
						    .parent_pid = tasks[i].parent });
		task_tree_add(&machine.tasks,
			      &(struct task_event){ TASK_RENAME, .pid = tid, .tid = tid,
						    .name = text_of(tasks[i].name) });
		machine.prio[tid] = tasks[i].prio;
	}
	interrupt(0, 0, 0, 0);
	interrupt(1, 0, 0, 0);
	return 0;
}

static inline int tear_down(void **state)
{
	(void)state;
	free(machine.events);
	task_tree_free(&machine.tasks);
	session_free(&machine.session);
	return 0;
}

static inline void begin(void)
{
	machine.from_ns = machine.now_ns;
}

static inline const char *function_at(void *context, uint64_t address)
{
	(void)context;
	return address == QUOTA_TIMER  ? "sched_cfs_period_timer" :
	       address == SERVER_TIMER ? "dl_task_timer" :
					 "another";
}

static inline const char *cgroup_of(void *context, int tid)
{
	(void)context;
	return machine.cgroups[tid > 0 && tid <= KWORKER ? tid : 0] ?: "";
}

static inline const struct time_limit *quota_of(void *context, struct text cgroup)
{
	static const struct time_limit limits[] = { { "/pod/app", 50000, 100000 },
						    { "/pod", 60000, 100000 },
						    { "" } };
	const struct time_limit *limit = limits;

	(void)context;
	while (!cgroup_is_within(cgroup, text_of(limit->cgroup)))
		limit++;
	return cgroup.length ? limit : NULL;
}

static inline struct session_trace finish_trace(void)
{
	struct session_trace trace = { .tasks = &machine.tasks,
				       .supervisor = SUPERVISOR,
				       .miss_threshold_ns = 10 * MS,
				       .silence_ns = NEVER_NS,
				       .expected = machine.expected,
				       .has_other_cpus = machine.has_other_cpus,
				       .has_all_wakings = true,
				       .function_at = function_at,
				       .cgroup_of = cgroup_of,
				       .quota_of = quota_of };

	pass(MS);
	interrupt(0, 0, 0, 0);
	interrupt(1, 0, 0, 0);
	cpus_add(&trace.cpus, 0);
	cpus_add(&trace.cpus, 1);
	trace.events = machine.events;
	trace.count = machine.count;
	return trace;
}

/* The miss from begin() until now, whose shares must add up to it. */
static inline struct incident *explain(int tid, enum stall_source source)
{
	struct incident *incident = session_add_incident(
		&machine.session,
		&(struct stall){ source == SOURCE_LATE ? -1 : 1, machine.from_ns,
				 .end_ns = machine.now_ns, .source = source, .tid = tid });
	const struct session_trace trace = finish_trace();
	struct diagnosis diagnosis;
	struct trace_index index;
	int64_t sum_ns = 0;

	incident->stall.trigger_ns = incident->stall.end_ns;
	incident->load.steal_ns = machine.steal_ns;
	if (source == SOURCE_REALTIME_HEARTBEAT)
		incident->subject =
			(struct suspect){ tid, tid, .policy = POLICY_FIFO, .priority = 80 };
	trace_index_init(&index, &trace);
	breakdowns_add(&index, &machine.session);
	lanes_add(&index, &machine.session);
	trace_index_free(&index);
	if (machine.name_stacks)
		machine.name_stacks(incident);
	diagnosis_init(&diagnosis, &machine.session);
	diagnosis_finish(&diagnosis);
	for (size_t i = 0; i < incident->share_count; i++)
		sum_ns += incident->shares[i].ns;
	assert_int_equal(sum_ns, stall_length_ns(&incident->stall));
	return incident;
}

static inline void assert_verdict(const struct incident *incident, enum cause cause, int tid)
{
	assert_string_equal(cause_names[incident->verdict.cause], cause_names[cause]);
	assert_int_equal(incident->verdict.culprit.tid, tid);
}

/* As "servo:blocked logger:task" */
static inline void assert_chain(const struct incident *incident, const char *expected)
{
	struct buffer words = { 0 };

	for (size_t i = 0; i < incident->link_count; i++)
		buffer_printf(&words, "%s%s:%s", i ? " " : "",
			      incident->links[i].holder.culprit.thread,
			      share_kind_names[incident->links[i].kind]);
	assert_string_equal(buffer_string(&words), expected);
	buffer_free(&words);
}

static inline int64_t share_us(const struct incident *incident, enum share_kind kind, int tid)
{
	for (size_t i = 0; i < incident->share_count; i++)
		if (incident->shares[i].kind == kind &&
		    incident->shares[i].holder.culprit.tid == tid)
			return incident->shares[i].ns / US;
	return -1;
}

static inline void keep_delay(void *context, const struct delay *delay, const char *name)
{
	(void)name;
	if (delay->tid == *(int *)context && machine.delay_count < COUNT_OF(machine.delays))
		machine.delays[machine.delay_count++] = *delay;
}

static inline void add_interval(void *delays, const struct thread_interval *interval,
				const char *name)
{
	delays_add(delays, interval, name);
}

/* How many delays over 100 us the thread had. As the scanner does, it looks at open ones too. */
static inline size_t find_delays(int tid)
{
	struct delays delays = { 100 * US, keep_delay, &tid };
	struct thread_states states = { finish_trace().cpus, add_interval, &delays };

	machine.delay_count = 0;
	for (size_t i = 0; i < machine.count; i++) {
		thread_states_visit_open(&states, machine.events[i].time_ns - 1);
		thread_states_add(&states, &machine.events[i]);
	}
	thread_states_free(&states);
	delays_free(&delays);
	return machine.delay_count;
}
